import { fileURLToPath } from "node:url";
import {
  describeEval,
  getHarnessRunFromError,
  type Harness,
  type HarnessContext,
  type HarnessRun,
  toJsonValue,
} from "vitest-evals";
import { z } from "zod";
import { type AgentCase, loadCases } from "../../agents/agent-cases.js";
import type { AgentTrial } from "../../agents/agent-report.js";
import { isDryRun } from "../../study/dry-run.js";
import { checkOptions } from "../../study/options.js";
import { judgeResult } from "../attempt-run.js";
import { publishable } from "../harness-run.js";
import { awaited } from "../hooks.js";
import { type JudgeAccess, judgeDesk } from "../judge-desk.js";
import { EvalFailure } from "../meta.js";
import { runSettings } from "../run-settings.js";
import { type AgentHarness, takesSetup } from "./agent-harness.js";
import { type Checked, checkRun } from "./expectations.js";

/** The path of the starter suite: 18 cases on arithmetic, instruction following and tool use. */
export const starterCases: string = fileURLToPath(new URL("../../../evals/starter.yaml", import.meta.url));

/** Options of `describeAgent`. Those of `JudgeAccess` are for `judgedBy`. */
export interface AgentSuiteOptions<World = unknown, Setup = unknown> extends JudgeAccess {
  /** By name. A harness that is not ours gets the instruction as its input. */
  agents: Record<string, AgentHarness<Setup> | Harness<string>>;
  /** Cases, and globs of JSON or YAML files of cases. */
  cases: string | (string | AgentCase<World, Setup>)[];
  /** Per agent and case. Default 1. */
  trials?: number;
  /** Fail on a trial that does not pass. Default: on for one agent, off for several. An error always fails. */
  gate?: boolean;
}

type Start = (context: HarnessContext) => Promise<HarnessRun>;

const anything = z.unknown().optional();
const OPTIONS = z.strictObject({
  agents: z
    .record(z.string(), z.looseObject({ run: z.function() }))
    .refine((agents) => Object.keys(agents).length > 0, "name an agent"),
  cases: z.union([z.string(), z.array(z.unknown())]),
  trials: z.int().positive().optional(),
  gate: z.boolean().optional(),
  ...{
    judge: anything,
    judgeHarness: anything,
    runner: anything,
    answers: anything,
    prices: anything,
    budget: anything,
  },
});

/** Declares a suite that runs each case on each agent, and checks what they did. Await it. */
export function describeAgent<World = unknown, Setup = unknown>(
  name: string,
  options: AgentSuiteOptions<World, Setup>,
): Promise<void> {
  return awaited(`describeAgent("${name}")`, (declared) => declare(name, options, declared));
}

async function declare<World, Setup>(
  name: string,
  options: AgentSuiteOptions<World, Setup>,
  declared: () => void,
): Promise<void> {
  checkOptions(`describeAgent("${name}")`, OPTIONS, options);
  const agents = Object.entries(options.agents);
  const { trials = 1, gate = agents.length === 1 } = options;
  const cases = await loadCases([options.cases].flat(), runSettings().root);
  const judged = cases.find(({ expect }) => expect.some((one) => typeof one === "object" && one.needsJudge));
  if (judged && !(options.judge ?? options.judgeHarness))
    throw new Error(`${name}: case "${judged.name}" uses judgedBy. Set judge.`);
  const desk = judgeDesk(options);
  const harness: Harness<Start> = { name: "agent", run: (start, context) => start(context) };

  describeEval(name, { harness, skipIf: isDryRun }, (it) => {
    declared();
    const numbers = Array.from({ length: trials }, (_, at) => at + 1);
    for (const [agent, own] of agents) {
      for (const [one, trial] of cases.flatMap((one) => numbers.map((trial) => [one, trial] as const))) {
        const { instruction, setup } = one;
        const planned: AgentTrial = publishable({
          agent,
          case: one.name,
          instruction,
          trial,
          outcome: "skipped",
          expectations: [],
          toolCalls: [],
        });
        const title = `${agent}: ${one.name}${trials > 1 ? `, trial ${trial}` : ""}`;
        const settings = {
          concurrent: true,
          retry: 0,
          repeats: 0,
          meta: { agentprismEvals: { agentTrial: planned, gated: gate } },
        };
        it(title, settings, async ({ run, expect, task, signal }) => {
          const started = performance.now();
          const start: Start = (context) =>
            own.run((takesSetup(own) ? { instruction, setup } : instruction) as string, context);
          const ran = await run(start).catch((thrown) => getHarnessRunFromError(thrown) ?? Promise.reject(thrown));
          const latencyMs = performance.now() - started;
          const checked = await checkRun(one.expect, { run: ran, signal }, desk);
          const agentTrial = publishable({ ...planned, ...trialOf(checked, latencyMs) }, checked.secrets);
          task.meta.agentprismEvals = { gated: gate, agentTrial };
          const judge = { name: "expectations", assess: () => judgeResult(checked) };
          await expect(ran).toSatisfyJudge(judge, { threshold: null });
          if (checked.outcome === "error" || (gate && checked.outcome !== "pass"))
            throw new EvalFailure(publishable(checked.reason));
        });
      }
    }
  });
}

function trialOf(
  { outcome, results, observed }: Checked,
  elapsedMs: number,
): Omit<AgentTrial, "agent" | "case" | "instruction" | "trial"> {
  const { error, finalText, tokens, latencyMs = elapsedMs, transcript } = observed;
  const toolCalls = observed.toolCalls.map(({ name, args }) => ({ name, args: toJsonValue(args) }));
  return {
    outcome,
    expectations: results,
    error,
    finalText,
    toolCalls,
    transcript: toJsonValue(transcript),
    tokens,
    latencyMs,
  };
}
