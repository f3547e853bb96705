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
import { type Assessed, bareScore, combineScores, type TrialScore } from "./combine-scores.js";
import { ruledPart } from "./difference.js";
import { judgeScopeOf } from "./judges.js";
import { knownScore } from "./known-score.js";
import { type HeldAnswer, referenceScorer } from "./reference-scorer.js";
import { ruledScore } from "./ruled-score.js";
import { type Answered, type Reference, referenceOf, sampleOf, type TrialTerms, type Work } from "./work.js";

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

/** The scoring of one trial, with the receipts of its judge so far. */
interface Scoring {
  work: Work;
  unjudged: Trial;
  terms: TrialTerms;
  receipts: Receipt[];
}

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

  /** The built-in comparison. Where the answer `isSettled`, the judge's view counts only if it is stored. */
  async function scoreOf(held: HeldAnswer, scoring: Scoring, isSettled = false): Promise<TrialScore> {
    const { work, terms, receipts } = scoring;
    const { signal, ...rest } = terms;
    const context = { ...setup.context, ...rest, ...(isSettled && { limit: rest.limit ?? ("stored" as const) }) };
    const reference = redactedLike(held.reference, held.answer);
    const alike = { ...held, reference, answer: redactedLike(held.answer, reference) };
    const onReceipt = (receipt: Receipt): void => void receipts.push(receipt);
    const asker = { ...judgeScopeOf(sampleOf(work), work.trial), signal, onReceipt };
    const judgeOf = () =>
      judge && mayNeedJudge(reference, alike) ? { context, judge, asker, rubric, cases } : undefined;
    const score = await untilAborted(signal, () => scoreByReference(alike, judgeOf)).catch((error) => ({
      ...bareScore("error", `comparable failed: ${errorMessage(error)}`),
      code: errorCode(error),
    }));
    return isSettled && score.outcome === "error" ? scoreByReference(alike, () => undefined) : score;
  }

  async function assess(answered: Answered, scoring: Scoring, isSettled: boolean): Promise<Assessed[]> {
    const { work, answer } = answered;
    const { signal, ...terms } = scoring.terms;
    const { reference: recorded, ...asked } = referenceOf(work);
    const { against: reference = recorded } = answered;
    const held = { ...asked, reference, answer, fields, unjudged: scoring.unjudged };
    const ours = { score: await scoreOf(held, { ...scoring, work }, isSettled), builtIn: true };
    const isAnswered = answer !== undefined && ours.score.outcome !== "error";
    if (!isAnswered || answered.against !== undefined || setup.dryRun) return [ours];
    const note = drift && (await untilAborted(signal, () => driftNote(drift, recorded, answer)).catch(String));
    return [{ ...ours, note }, ...((await setup.ownJudges?.({ ...setup.context, ...terms }, answered, signal)) ?? [])];
  }

  /** A conversation is as good as its worst turn. The last goes first, since it fails most often. */
  async function assessTurns(answered: Answered, scoring: Scoring, isSettled: boolean): Promise<Assessed[]> {
    const { played, work } = answered;
    if (!played || !("call" in work)) return assess(answered, scoring, isSettled);
    if (played.departure) return [{ score: played.departure, builtIn: true }];
    const all: Assessed[] = [];
    for (const { call, answer } of played.turns.toReversed()) {
      const turn = { ...answered, work: { ...work, call, turns: undefined }, answer };
      const assessed = await assess(turn, scoring, isSettled);
      const scored = combineScores(scoring.unjudged, assessed);
      if (pointsOf(scored) === 0 || scored.outcome === "error") return [...assessed, ...all];
      all.push(...assessed);
    }
    return all;
  }

  /** A known answer or a ruling takes the place of the built-in comparison. The user's own judges still count. */
  async function assessWhole(answered: Answered, scoring: Scoring): Promise<Assessed[]> {
    if (answered.against !== undefined) return assessTurns(answered, scoring, false);
    let assessed: Assessed[] = [];
    const compare = async (isSettled: boolean): Promise<TrialScore> => {
      assessed = await assessTurns(answered, scoring, isSettled);
      return combineScores(
        scoring.unjudged,
        assessed.filter(({ builtIn }) => builtIn),
      );
    };
    const part = ruledPart(answered);
    const scorers = { compare, score: (held: HeldAnswer) => scoreOf(held, scoring) };
    const score =
      (await knownScore(setup.options, answered, scorers)) ??
      (part === answered ? undefined : await knownScore(setup.options, part, scorers)) ??
      (await ruledScore({ ...setup.context, limit: scoring.terms.limit }, part, compare));
    return [{ score, builtIn: true }, ...assessed.filter(({ builtIn }) => !builtIn)];
  }

  return async (answered, terms) => {
    const { answer, work } = answered;
    const unjudged = unjudgedTrial(setup.context, answered);
    const scoring: Scoring = { work, unjudged, terms, receipts: [] };
    const assessed = unjudged.outcome === "error" ? [] : await assessWhole(answered, scoring);
    const trial: Trial = { ...combineScores(unjudged, assessed), answer };
    // A step without free text is not refused for want of a judge, so the odd answer that needs one is no error either.
    const isUnasked = answer !== undefined && !hasText && UNASKED.includes(trial.code ?? "");
    return {
      trial: isUnasked ? { ...trial, outcome: "unscored", cause: "judge-unasked" } : trial,
      receipts: [answered, scoring, ...assessed].flatMap(({ receipts = [] }) => receipts),
    };
  };
}
