import { type JsonValue, type Judge, type RunJudge, runJudgeHarness, toolCalls } from "vitest-evals";
import { errorCode, errorMessage } from "../../data/errors.js";
import type { JsonSchema } from "../../data/json.js";
import { untilAborted } from "../../model/calls/observe-call.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { Setup } from "../../study/setup.js";
import { type Assessed, bareScore } from "../../study/trials/combine-scores.js";
import { askJudge, type JudgeModel } from "../../study/trials/judges.js";
import { sampleOf } from "../../study/trials/work.js";
import { inputFor, type SubstitutionHarness } from "../harnesses/substitution-harness.js";
import { substitutionRun } from "../harnesses/substitution-run.js";
import { assessedBy } from "../scorers/judge-result.js";
import type { ScorerContext } from "../scorers/scorers.js";

/**
 * Shows each answer of a study to the user's own judges, as a run of `harness`. One that has no judge harness asks the
 * judge that `choose` gives, through the stored answers and the budget.
 */
export function ownJudges(
  judges: Judge<ScorerContext>[],
  harness: SubstitutionHarness<JsonValue | undefined>,
  choose: (() => JudgeModel | undefined) | undefined,
): NonNullable<Setup["ownJudges"]> {
  return (context, answered, signal) => {
    const run = substitutionRun(context, answered);
    const { output, session } = run;
    const given = { input: inputFor(answered.work), output, run, session, toolCalls: toolCalls(session), harness };

    const assessing = judges.map(async (one): Promise<Assessed> => {
      const receipts: Receipt[] = [];
      const stored: RunJudge = async ({ prompt, system, responseFormat }) => {
        const judge = choose?.();
        if (!judge) return undefined;
        const scope = { sample: sampleOf(answered.work).sample, trial: 1 };
        const ask = askJudge(context, judge, { scope, signal, onReceipt: (receipt) => receipts.push(receipt) });
        const schema = responseFormat && ((responseFormat.schema ?? {}) as JsonSchema);
        return (await ask({ prompt, instructions: system, schema, round: 1, order: "own" })) as JsonValue;
      };
      const { judgeHarness } = one;
      const runJudge: RunJudge | undefined = judgeHarness
        ? (asked) => runJudgeHarness(judgeHarness, asked, { signal })
        : choose && stored;
      try {
        const result = await untilAborted(signal, () => one.assess({ ...given, signal, runJudge }));
        const assessed = assessedBy({ ...result, name: one.name });
        return { ...assessed, receipts: [...receipts, ...(assessed.receipts ?? [])] };
      } catch (error) {
        const score = { ...bareScore("error", `${one.name} failed: ${errorMessage(error)}`), code: errorCode(error) };
        return { score, receipts };
      }
    });
    return Promise.all(assessing);
  };
}
