import { errorCode, errorMessage } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import type { SchemaOption } from "../../data/json-schema.js";
import type { Fields } from "../../scoring/fields/field.js";
import type { JudgeCheck } from "../../scoring/judge/check-judge.js";
import { scoreAnswer } from "../../scoring/score-answer.js";
import { pointsOf, type Trial } from "../../verdict/trial.js";
import type { SuiteContext } from "../context.js";
import { bareScore, type TrialScore } from "./combine-scores.js";
import { judgeChecks } from "./judge-checks.js";
import { type Asker, askJudge, type JudgeModel } from "./judges.js";
import type { Reference } from "./work.js";

/** An answer, and what it is held against. */
export interface HeldAnswer extends Pick<Reference, "task" | "tools"> {
  reference: unknown;
  answer: unknown;
  schema?: SchemaOption;
  fields?: Fields;
  secrets?: string[];
  /** For a trial, how its call and its files ended. */
  unjudged?: Trial;
}

/** A judge, and how it is asked. It is checked on `cases`, or else on the answer's own. */
export interface JudgeAtHand {
  context: SuiteContext;
  judge: JudgeModel;
  asker: Asker;
  rubric?: string;
  cases?: Reference[];
}

/** Scores an answer against its reference. `judgeOf` is called only if a judge could change the score. */
export type ReferenceScorer = (held: HeldAnswer, judgeOf: () => JudgeAtHand | undefined) => Promise<TrialScore>;

/** Makes the scorer behind studies and `comparable()`. It checks each judge once for the same cases. */
export function referenceScorer(): ReferenceScorer {
  const checkedJudge = judgeChecks();
  const shared = firstOfEqual();

  return async ({ unjudged, ...held }, judgeOf) => {
    const isUnchecked = unjudged?.cause === "unchecked-files";
    if (unjudged && unjudged.outcome !== "pass" && !isUnchecked) {
      return { ...bareScore(unjudged.outcome, unjudged.reason), cause: unjudged.cause, code: unjudged.code };
    }
    const attempt = { ...held, schema: shared(held.schema), tools: shared(held.tools) };
    // No verdict on the summary could make unchecked files pass, so none is bought.
    const atHand = isUnchecked ? undefined : judgeOf();
    if (!atHand) return withFiles(await scoreAnswer(attempt), unjudged);

    const { context, judge, asker, rubric } = atHand;
    const { task, reference, schema, tools, fields } = attempt;
    let check: JudgeCheck | null | undefined;
    const trusted = async (): Promise<boolean> => {
      const cases = atHand.cases ?? [{ task, reference, schema, tools }];
      check = await checkedJudge(context, judge, { cases, fields, rubric }, { ...asker, occurrence: undefined });
      return check?.trusted ?? true;
    };
    const ask = askJudge(context, judge, asker);
    try {
      const score = await scoreAnswer({ ...attempt, judge: { model: judge.model, rubric, ask, trusted } });
      return { ...score, judgement: score.judgement && { ...score.judgement, check } };
    } catch (error) {
      if (!unjudged) throw error;
      return { ...bareScore("error", errorMessage(error)), code: errorCode(error) };
    }
  };
}

/** Makes the function that gives one object for all equal ones. A schema is compiled once, but each call has a copy. */
function firstOfEqual(): <T>(value: T) => T {
  const seen = new Map<string, unknown>();
  return <T>(value: T): T => {
    // The rules of a zod schema are not all in its JSON.
    if (isRecord(value) && "~standard" in value) return value;
    const text = JSON.stringify(value);
    if (!seen.has(text)) seen.set(text, value);
    return seen.get(text) as T;
  };
}

/** An answer that is right does not vouch for files that nothing has checked. */
function withFiles(score: TrialScore, unjudged: Trial | undefined): TrialScore {
  if (unjudged?.outcome !== "unscored" || pointsOf(score) === 0) return score;
  return { ...score, outcome: "unscored", reason: unjudged.reason, cause: unjudged.cause };
}
