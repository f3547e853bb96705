import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { type HarnessRun, type JsonValue, type Judge, type RunJudge, runJudgeHarness, toolCalls } from "vitest-evals";
import { errorCode, errorMessage } from "../../data/errors.js";
import type { JsonSchema } from "../../data/json.js";
import { untilAborted } from "../../model/calls/observe-call.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { RunSettings } from "../../study/context.js";
import type { Log } from "../../study/log/log.js";
import { checkSuiteOptions, type SuiteOptions } from "../../study/options.js";
import { type PlannedSuite, planSuite } from "../../study/planning/plan-suite.js";
import { runSuite } from "../../study/rounds/run-suite.js";
import { bareScore, type JudgeResult } from "../../study/trials/combine-scores.js";
import { askJudge, type JudgeModel, judgeFor } from "../../study/trials/judges.js";
import type { Means, Scoring, TrialRun } from "../../study/trials/run-trial.js";
import { inputFor, substitutionHarness } from "../harnesses/substitution-harness.js";
import { contextOf, substitutionOf } from "../harnesses/substitution-run.js";
import { runSettings } from "../run-settings.js";
import { type JudgeOption, judgeModels } from "../scorers/judge-option.js";
import { comparable, driftTripwire, type ScorerContext } from "../scorers/scorers.js";

/** Options of `describeSubstitution`. */
// biome-ignore lint/suspicious/noExplicitAny: vitest-evals accepts a judge for any harness only with this.
export type SubstitutionOptions = SuiteOptions<JudgeOption, Judge<any>>;

/** A suite that is ready to run. */
export interface OpenSuite extends PlannedSuite {
  /** Runs it, or only `part` of it. `onEnd` is told of each study that has ended. */
  run(options: {
    log: Log;
    part?: Partial<PlannedSuite>;
    signal?: AbortSignal;
    onEnd?(study: string): void;
  }): Promise<void>;
}

type Run = HarnessRun & TrialRun & { input: unknown };

/** Plans a suite whose trials go through `substitutionHarness`, then `comparable`, then the user's own judges. */
export async function openSuite(name: string, options: SubstitutionOptions): Promise<OpenSuite> {
  checkSuiteOptions(`describeSubstitution("${name}")`, options);
  const { judge = [], judges: own = [], ...rest } = options;
  const { runner, engine, models, prices, budget, answers, workspace, check, rubric, drift } = options;
  const harness = substitutionHarness({ runner, engine, models, prices, budget, answers, workspace, check });
  const judgeOptions = [judge].flat();
  const judges = judgeModels(judgeOptions);
  const suite = await planSuite(name, { ...rest, judges: own }, judges, harness.context).catch((cause) => {
    throw new Error(`${name}: ${errorMessage(cause)}`, { cause });
  });
  const others = suite.header.dryRun ? [] : [...(drift ? [driftTripwire(drift)] : []), ...own];

  async function assess(one: Judge<ScorerContext>, run: Run, signal: AbortSignal): Promise<JudgeResult> {
    const { input, output, session } = run;
    const receipts: Receipt[] = [];
    const runJudge: RunJudge | undefined = one.judgeHarness
      ? (asked) => runJudgeHarness(one.judgeHarness as NonNullable<typeof one.judgeHarness>, asked, { signal })
      : own.includes(one) && judges.length > 0
        ? storedJudge(
            () =>
              judgeFor(
                judges,
                (options.candidates ?? []).map((one) => (typeof one === "string" ? one : one.model)),
                options.families,
              ),
            run,
            receipts,
            signal,
          )
        : undefined;
    const context = { input, output, run, session, toolCalls: toolCalls(session), harness, signal, runJudge };
    const result = await untilAborted(signal, () => one.assess(context)).catch((error) => ({
      score: null,
      metadata: {
        score: { ...bareScore("error", `${one.name} failed: ${errorMessage(error)}`), code: errorCode(error) },
      },
    }));
    const metadata = result.metadata as JudgeResult["metadata"];
    return { name: one.name, score: result.score, metadata: { receipts, ...metadata } };
  }

  const scorers = new Map<Scoring, Judge<ScorerContext>>();
  const means: Pick<Means<Run>, "harness" | "judges"> = {
    async harness(work, { signal, ...study }) {
      const input = inputFor(work);
      return {
        ...(await harness.run(input, { signal, study, artifacts: {}, setArtifact() {} })),
        input,
      } as Run;
    },
    async judges(run, scoring, signal) {
      const { judge: model, fields, step } = scoring;
      const scorer =
        scorers.get(scoring) ??
        comparable({ fields, rubric, judge: judgeOptions.filter((_, at) => judges[at]?.model === model) });
      scorers.set(scoring, scorer);
      const ours = await assess({ ...scorer, assess: (context) => scorer.assess({ ...context, step }) }, run, signal);
      const isAnswered = run.output !== undefined && ours.metadata?.score?.outcome !== "error";
      return [ours, ...(await Promise.all((isAnswered ? others : []).map((one) => assess(one, run, signal))))];
    },
  };
  return {
    ...suite,
    run: ({ log, part, signal, onEnd }) =>
      runSuite({ ...suite, ...part }, { ...means, log, schedule: scheduler(runSettings(), signal) }, onEnd),
  };
}

/** Lets a judge of the user's that has no judge harness ask the suite's judge, through the stored answers and budget. */
function storedJudge(
  choose: () => JudgeModel | undefined,
  run: Run,
  receipts: Receipt[],
  signal: AbortSignal,
): RunJudge {
  return async ({ prompt, system, responseFormat }) => {
    const [context, judge] = [contextOf(run), choose()];
    if (!context || !judge) return undefined;
    const scope = { sample: substitutionOf(run)?.sample ?? "", trial: 1 };
    const ask = askJudge(context, judge, { scope, signal, onReceipt: (receipt) => receipts.push(receipt) });
    const schema = responseFormat && ((responseFormat.schema ?? {}) as JsonSchema);
    return (await ask({ prompt, instructions: system, schema, round: 1, order: "own" })) as JsonValue;
  };
}

function scheduler({ concurrency, timeout }: RunSettings, signal?: AbortSignal): Means["schedule"] {
  const limit = pLimit(concurrency || Number.POSITIVE_INFINITY);
  return (trial) =>
    limit(async () => {
      // Stored answers come without a wait, and would otherwise keep timers and a cancellation from being heard.
      await setImmediate();
      signal?.throwIfAborted();
      const deadline = new AbortController();
      const stop = (): void => deadline.abort(signal?.reason);
      // Without the time that it waited, a call would be cut off in flight and paid for nothing.
      let owed = 0;
      const expire = (): void => {
        if (owed < 1) deadline.abort(new Error(`The trial timed out after ${timeout} ms. Raise testTimeout.`));
        else timer = setTimeout(expire, owed);
        owed = 0;
      };
      let timer = timeout > 0 ? setTimeout(expire, timeout) : undefined;
      signal?.addEventListener("abort", stop);
      try {
        return await trial(deadline.signal, (ms) => {
          owed += ms;
        });
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", stop);
      }
    });
}
