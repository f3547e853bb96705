import { createRequire } from "node:module";
import { join } from "node:path";
import { describeEval, type Harness, type Judge } from "vitest-evals";
import * as z from "zod";
import { type AgentCase, loadCases } from "../../agents/agent-cases.js";
import { instructionText, type Turn } from "../../agents/instruction.js";
import { interleave } from "../../agents/interleave.js";
import type { Observed } from "../../agents/observed.js";
import { costOf } from "../../agents/run-artifacts.js";
import { excerpt } from "../../data/excerpt.js";
import { sha256 } from "../../data/json.js";
import { checkOptions } from "../../data/shape.js";
import { priceList } from "../../model/money/prices.js";
import { isDryRun } from "../../study/dry-run.js";
import { publishable } from "../harnesses/harness-run.js";
import { awaited } from "../hooks.js";
import { EvalFailure } from "../meta.js";
import { roomForEach } from "../reporting/publish-test.js";
import { runSettings } from "../run-settings.js";
import { type JudgeOptions, judgeAccess } from "../scorers/judge-access.js";
import { mayWaitSideBySide, payForTrials } from "./agent-budget.js";
import type { AgentHarness } from "./agent-harness.js";
import type { ProxyTerms } from "./agent-proxy.js";
import { runTrial } from "./agent-trial.js";
import { expectationsJudge } from "./expectations.js";

/** The path of the starter suite: 18 cases on arithmetic, instruction following and tool use. */
export const starterCases: string = join(
  createRequire(import.meta.url).resolve("agentprism-evals/package.json"),
  "../evals/starter.yaml",
);

/** Options of `describeAgent`. Those of `JudgeOptions` are for `judgedBy`, and `prices` and `budget` for the agents too. */
export interface AgentSuiteOptions<World = unknown, Setup = unknown> extends JudgeOptions {
  /** By name. A harness that is not ours gets the instruction as its input. */
  agents: Record<string, AgentHarness<Setup> | Harness<string> | Harness<Turn[]>>;
  /** Cases, and globs of JSON or YAML files of cases. */
  cases: string | (string | AgentCase<World, Setup>)[];
  /** For each agent on each case that sets none. Default 1. */
  trials?: number;
  /** Any vitest-evals judges. Each scores every trial, which fails if one of them scores it under `judgeThreshold`. */
  // biome-ignore lint/suspicious/noExplicitAny: vitest-evals accepts a judge for any harness only with this.
  judges?: Judge<any>[];
  /** Default 1. With `null`, the judges' scores are recorded and fail nothing. */
  judgeThreshold?: number | null;
  /** Fail on a trial that does not pass. Default: on for one agent, off for several. An error always fails. */
  gate?: boolean;
}

const anything = z.unknown().optional();
const OPTIONS = z.strictObject({
  agents: z
    .record(z.string(), z.looseObject({ run: z.function() }))
    .refine((agents) => Object.keys(agents).length > 0, "name an agent"),
  cases: z.union([z.string(), z.array(z.unknown())]),
  trials: z.int().positive().optional(),
  judges: z.array(z.looseObject({ assess: z.function() })).optional(),
  judgeThreshold: z.number().nullish(),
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
  const { trials = 1, judges = [], judgeThreshold = 1, judgeHarness, gate = agents.length === 1 } = options;
  const cases = await loadCases([options.cases].flat(), runSettings().root);
  const judged = cases.find(({ expect }) => expect.some((one) => typeof one === "object" && one.needsJudge));
  if (judged && !(options.judge ?? options.judgeHarness))
    throw new Error(`${name}: case "${judged.name}" uses judgedBy. Set judge.`);
  const access = judgeAccess(options);
  const prices = priceList(options.prices);
  const { budget, statedBudget } = access.context();
  const order = interleave(agents, cases, trials);
  const room = roomForEach(order.length);
  const [[, harness]] = agents as [[string, AgentHarness]];
  const texts = new Map(cases.map((one) => [one, instructionText(one.instruction)]));
  const shown = new Map([...texts].map(([one, text]) => [one, excerpt(publishable(text), room)]));

  describeEval(name, { harness, judgeHarness, skipIf: isDryRun }, (it) => {
    declared();
    // A workflow's calls reserve their own money.
    const unpaid = payForTrials(budget, (agent) => options.agents[agent]?.name !== "workflow");
    const concurrent = mayWaitSideBySide();
    const terms = new Map<AbortSignal | undefined, ProxyTerms>();
    const proxied = (own: AgentHarness): AgentHarness =>
      own.takesSetup
        ? { ...own, run: (input, given) => own.run(input, { ...given, ...{ terms: terms.get(given.signal) } }) }
        : own;
    const tests = new Map(agents.map(([agent, own]) => [agent, it.extend({ harness: proxied(own as AgentHarness) })]));
    for (const {
      agent: [agent, own],
      one,
      trial,
    } of order) {
      const { instruction, setup, trials: times = trials } = one;
      const input = setup !== undefined && (own as AgentHarness).takesSetup ? { instruction, setup } : instruction;
      const slot = publishable({ agent, case: one.name, trial });
      const planned = { ...slot, instruction: shown.get(one) ?? "", outcome: "skipped" as const };
      const meta = {
        agentprismEvals: {
          agentTrial: { ...planned, expectations: [], toolCalls: [] },
          gated: gate,
          budget: statedBudget,
        },
      };
      const title = `${agent}: ${one.name}${times > 1 ? `, trial ${trial}` : ""}`;
      tests.get(agent)?.(title, { concurrent, retry: 0, repeats: 0, meta }, async ({ run, expect, task }) => {
        const sample = sha256(JSON.stringify([name, agent, one.name])).slice(0, 16);
        terms.set(task.context.signal, { buying: access.context(), sample, trial, byCall: unpaid.get(task)?.byCall });
        const scoring = {
          expectations: expectationsJudge(one.expect, access, Array.isArray(instruction) ? texts.get(one) : undefined),
          judges,
          judgeThreshold,
          pay(observed: Observed) {
            const cost = costOf(prices, observed.model ?? agent, observed.usage);
            unpaid.get(task)?.whole(observed, cost);
            return cost;
          },
          room,
        };
        const { reason, ...result } = await runTrial(() => run(input), scoring, { expect, task });
        const agentTrial = { ...slot, ...result, instruction: texts.get(one) ?? "" };
        task.meta.agentprismEvals = { ...task.meta.agentprismEvals, agentTrial };
        if (result.outcome === "error" || (gate && result.outcome !== "pass")) throw new EvalFailure(reason);
      });
    }
  });
}
