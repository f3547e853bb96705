// Bad candidates that a good mean, a lenient judge or a short budget could let through.
import { expect, test } from "vitest";
import { META, numberIn, oneStep, projectWith, shape, verdicts } from "./project.js";
import { reviewer } from "./reviewer.js";

/** Runs `sim/small` on a step of which `recorded` and `candidate` give the answers to input `n`. */
async function tried(baselines, schema, recorded, candidate, options = {}) {
  const pair = reviewer(1);
  const judge = (prompt, call) => {
    const [a, b] = ["A", "B"].map((side) =>
      /do not merge/.test(prompt.split(`<answer_${side}>`)[1]?.split("</answer")[0]),
    );
    return a === b ? pair(prompt, call) : { reason: "It misses the fault.", verdict: a ? "B_is_worse" : "A_is_worse" };
  };
  const change = (prompt, call) =>
    call.label === "judge"
      ? judge(prompt, call)
      : (call.model === "sim/small" ? candidate : recorded)(numberIn(prompt));
  const project = await projectWith({ baselines, script: oneStep(schema), change });
  return project.run({ candidates: ["sim/small"], confirm: false, ...options });
}

const NUMBER = shape({ k: { type: "number" } });
const isRare = (n) => n % 30 === 7;

test("a judge that marks every answer down does not narrow the gap of a candidate that is often wrong", async () => {
  const judges = [{ name: "style", assess: () => ({ score: 0.3 }) }];
  const verdictOf = async (candidate) =>
    (await tried(100, NUMBER, (k) => ({ k }), candidate, { judges })).finding.verdict;
  expect(await verdictOf((k) => ({ k: k % 3 ? k : -1 }))).toBe("not-comparable");
  expect(await verdictOf((k) => ({ k }))).toBe("comparable");
});

test("a candidate that always fails, where the control does not fit, is bought no further and fails the lowest gate", async () => {
  const options = { gate: "regressions", budget: { usd: 0.05 } };
  const { finding, bought, problems } = await tried(
    60,
    NUMBER,
    (k) => ({ k }),
    () => ({ k: -1 }),
    options,
  );
  expect(finding.cause).toMatchObject({ kind: "looks-worse", obstacle: { kind: "budget" } });
  expect([bought, problems.length]).toEqual([{ "sim/small": 8 }, 1]);
});

test.each([
  ["null", { anyOf: [shape({ rule: { type: "string" } }), { type: "null" }] }, null, (n) => ({ rule: `R-${n}` })],
  ["0", { type: "integer" }, 0, () => 1],
  ["LGTM", { type: "string" }, "LGTM", (n) => `Line ${n} loses the order, so do not merge it.`],
  ["an empty text", { type: "string" }, "", (n) => `R-${n}`],
])("always answering %s, as nearly all recorded answers do, is not comparable", async (_, type, usual, other) => {
  const recorded = (n) => ({ found: isRare(n) ? other(n) : usual });
  const verdictOf = async (candidate) =>
    (await tried(90, shape({ found: type }), recorded, candidate, { judge: "sim/judge" })).finding.verdict;
  expect([await verdictOf(() => ({ found: usual })), await verdictOf(recorded)]).toEqual([
    "not-comparable",
    "comparable",
  ]);
});

const item = shape({ text: { type: "string" }, severity: { enum: ["nit", "critical"] }, line: { type: "integer" } });
const FINDINGS = shape({ findings: { type: "array", items: item } });
let wording = 0;
const found = (n, k, severity = "nit") => ({
  text: `Mind defect ${n}-${k}, way ${++wording}`,
  severity,
  line: 10 * k + (wording % 3),
});
const nits = (n) => [1, 2, 3, 4, 5].map((k) => found(n, k));

test.each([
  [
    "another finding in place of each rare one",
    (n) => ({ findings: isRare(n) ? [found(n, 1, "critical")] : [] }),
    (n) => ({ findings: isRare(n) ? [found(n, 8, "critical")] : [] }),
  ],
  [
    "a nit labelled critical in place of each critical finding",
    (n) => ({ findings: n % 6 ? nits(n) : [...nits(n), found(n, 9, "critical")] }),
    (n) => ({ findings: n % 6 ? nits(n) : [...nits(n).slice(1), found(n, 1, "critical")] }),
  ],
])("%s does not earn the outcome", async (_, recorded, candidate) => {
  const { finding } = await tried(60, FINDINGS, recorded, candidate, { judge: "sim/judge", budget: { usd: 50 } });
  expect(["not-comparable", "inconclusive"]).toContain(finding.verdict);
  expect(finding.cause.kind).toBe("rare-outcome");
});

test("a model that always approves does not replace a reviewer who happened to approve all that it saw", async () => {
  const script = `${META} const model = args.n > 10 ? "sim/wordy" : "sim/big";
return agent("Input " + args.n, { label: "review", model, schema: ${JSON.stringify(shape({ ok: { type: "boolean" } }))} });`;
  const change = (prompt, { model }) => ({ ok: model === "sim/sloppy" || numberIn(prompt) > 3 });
  const project = await projectWith({ baselines: 16, script, change });
  const { suite } = await project.run({ candidates: ["sim/small", "sim/sloppy"], confirm: false });
  expect(verdicts(suite)).toMatchObject({
    "review (sim/wordy) sim/small": "promising",
    "review (sim/wordy) sim/sloppy": "not-comparable",
  });
});
