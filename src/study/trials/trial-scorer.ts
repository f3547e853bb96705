import { errorCode, errorMessage } from "../../data/errors.js";
import { untilAborted } from "../../model/calls/observe-call.js";
import type { Receipt } from "../../model/money/receipt.js";
import { driftNote } from "../../scoring/drift.js";
import type { Fields } from "../../scoring/fields/field.js";
import { mayNeedJudge } from "../../scoring/fields/has-free-text.js";
import { redactedLike } from "../../secrets/secrets.js";
import { pointsOf, type Trial } from "../../verdict/trial.js";
import type { Setup } from "../setup.js";
import { unjudgedTrial } from "./answer-trial.js";
import { type Assessed, bareScore, combineScores } from "./combine-scores.js";
import { judgeScopeOf } from "./judges.js";
import { referenceScorer } from "./reference-scorer.js";
import { type Answered, type Reference, referenceOf, sampleOf, type TrialTerms } from "./work.js";

/** A trial with its whole answer, and all that it used. */
export interface ScoredTrial {
  trial: Trial;
  receipts: Receipt[];
}

/** How the answers of a study are scored: under which judge, and by which rules. */
export interface ScoringRules {
  judge: string | null;
  fields: Fields | undefined;
}

/** Scores one answer of a study. */
export type TrialScorer = (answered: Answered, terms: TrialTerms) => Promise<ScoredTrial>;

/** The errors of a judge that was out of reach from the start. */
const UNASKED = ["ANSWER_NOT_STORED", "AUTH_REQUIRED"];

/** Makes the scorer of a study: the built-in comparison, and then the user's judges. Its judge is checked on `cases`. */
export function trialScorer(
  setup: Setup,
  { judge: model, fields, cases, hasText }: ScoringRules & { cases: Reference[]; hasText: boolean },
): TrialScorer {
  const { rubric, drift } = setup.options;
  const judge = setup.judges.find((one) => one.model === model);
  const scoreByReference = referenceScorer();

  async function assess(answered: Answered, unjudged: Trial, { signal, ...terms }: TrialTerms): Promise<Assessed[]> {
    const context = { ...setup.context, ...terms };
    const { reference: recorded, ...asked } = referenceOf(answered.work);
    const { against = recorded } = answered;
    const reference = redactedLike(against, answered.answer);
    const held = { ...asked, reference, answer: redactedLike(answered.answer, reference), fields, unjudged };
    const receipts: Receipt[] = [];
    const onReceipt = (receipt: Receipt): void => void receipts.push(receipt);
    const asker = { ...judgeScopeOf(sampleOf(answered.work), unjudged.trial), signal, onReceipt };
    const judgeOf = () =>
      judge && mayNeedJudge(reference, held) ? { context, judge, asker, rubric, cases } : undefined;
    const score = await untilAborted(signal, () => scoreByReference(held, judgeOf)).catch((error) => ({
      ...bareScore("error", `comparable failed: ${errorMessage(error)}`),
      code: errorCode(error),
    }));
    const ours = { score, builtIn: true, receipts };
    const isAnswered = answered.answer !== undefined && score.outcome !== "error";
    if (!isAnswered || answered.against !== undefined || setup.dryRun) return [ours];
    const note = drift && (await untilAborted(signal, () => driftNote(drift, recorded, answered.answer)).catch(String));
    return [{ ...ours, note }, ...((await setup.ownJudges?.(context, answered, signal)) ?? [])];
  }

  /** A conversation is as good as its worst turn. The last goes first, since it fails most often. */
  async function assessTurns(answered: Answered, unjudged: Trial, terms: TrialTerms): Promise<Assessed[]> {
    const { played, work } = answered;
    if (!played || !("call" in work)) return assess(answered, unjudged, terms);
    if (played.departure) return [{ score: played.departure, builtIn: true }];
    const all: Assessed[] = [];
    for (const { call, answer } of played.turns.toReversed()) {
      const turn = { ...answered, work: { ...work, call, turns: undefined }, answer };
      const assessed = await assess(turn, unjudged, terms);
      const scored = combineScores(unjudged, assessed);
      if (pointsOf(scored) === 0 || scored.outcome === "error") return [...assessed, ...all];
      all.push(...assessed);
    }
    return all;
  }

  return async (answered, terms) => {
    const { answer } = answered;
    const unjudged = unjudgedTrial(setup.context, answered);
    const assessed = unjudged.outcome === "error" ? [] : await assessTurns(answered, unjudged, terms);
    const trial: Trial = { ...combineScores(unjudged, assessed), answer };
    // A step without free text is not refused for want of a judge, so the odd answer that needs one is no error either.
    const isUnasked = answer !== undefined && !hasText && UNASKED.includes(trial.code ?? "");
    return {
      trial: isUnasked ? { ...trial, outcome: "unscored", cause: "judge-unasked" } : trial,
      receipts: [answered, ...assessed].flatMap(({ receipts = [] }) => receipts),
    };
  };
}
