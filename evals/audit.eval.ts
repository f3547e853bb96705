// A process eval: how the workflow gets its result. The model is simulated.
import { type AgentRunner, trajectory, workflowHarness } from "agentprism-evals";
import { describeEval } from "vitest-evals";

const ROUNDS = [
  ["total ignores coupons", "no limit on quantity"],
  ["no limit on quantity", "tax is rounded twice"],
];

const runner: AgentRunner = {
  id: "simulated/auditor",
  tools: false,
  run: async (prompt, { label = "" }) =>
    label.startsWith("hunt") ? (ROUNDS[Number(label.slice(5)) - 1] ?? []) : { real: !prompt.includes("quantity") },
};

const harness = workflowHarness<{ findings: string[]; confirmed: string[] }>({
  script: "evals/audit/workflow.js",
  runner,
});
const input = { args: { module: "cart" }, trial: 1 };

describeEval("audit (simulated)", { harness }, (it) => {
  it("the verifier ran once per finding", async ({ run, expect }) => {
    const result = await run(input);
    expect(result.output.findings).toHaveLength(3);
    expect(trajectory(result).count("verify")).toBe(result.output.findings.length);
    expect(trajectory(result).inOrder("hunt", "verify")).toBe(true);
  });

  it("dry within three rounds", async ({ run, expect }) => {
    expect(trajectory(await run(input)).rounds("hunt")).toBeLessThanOrEqual(3);
  });
});
