import * as z from "zod";
import { signalsSchema } from "../cascade/rules.js";
import { jsonShape } from "../data/shape.js";
import { scoreSchema } from "../scoring/score.js";

const known = z.number().nullable();
const count = z.int().nonnegative();
const outcomeSchema = z.enum(["pass", "fail", "unscored", "error", "skipped"]);

/** What something takes, with its cost in USD. `null` is unknown, never zero. */
export const priceSchema = z.object({ cost: known, tokens: known, latencyMs: known });
export type Price = z.infer<typeof priceSchema>;

/**
 * A way in which the recorded calls were billed. In the candidate's price it is `kept`, or its model is `lacking` it,
 * or the prices at hand leave its worth `unpriced`.
 */
export const termSchema = z.object({
  kind: z.enum(["cache", "tier"]),
  state: z.enum(["kept", "lacking", "unpriced"]),
  name: z.string().optional(),
});
export type Term = z.infer<typeof termSchema>;

/** Why a trial was not bought. `usd` is what its round would have cost, and `message` says what is missing. */
export const obstacleSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("budget"), usd: z.number(), unpriced: count }),
  z.object({ kind: z.literal(["not-stored", "no-judge"]) }),
  z.object({ kind: z.literal("out-of-reach"), message: z.string() }),
]);
export type Obstacle = z.infer<typeof obstacleSchema>;

/** What rulings or a known answer say of a trial. */
const reviewSchema = z.object({
  /** The id under which `review` shows it, if it differs from the recording and has no ruling. */
  difference: z.string().optional(),
  /** What gave it its score, where the recording did not. */
  by: z.enum(["ruling", "expected"]).optional(),
  wrongRecording: z.boolean().optional(),
  /** The recorded answer's score against the known one. */
  recorded: z.number().optional(),
  /** What it would have scored against the recording. */
  compared: scoreSchema.pick({ score: true, fault: true }).extend({ outcome: outcomeSchema }).optional(),
});

/** One fresh answer to one case, by a candidate or by the control, with its score and its cost. */
export const trialSchema = scoreSchema.extend({
  /** The id of a case. */
  case: z.string(),
  /** Which answer to that case it is, from 1. */
  trial: count,
  /** `skipped` means that it was wanted and not bought. */
  outcome: outcomeSchema,
  review: reviewSchema.optional(),
  /** Why it is `unscored`. */
  cause: z
    .enum([...scoreSchema.shape.cause.unwrap().options, "judge-unasked", "unchecked-files", "new-checkpoint"])
    .optional(),
  /** The score of the built-in comparison, where a judge of the user's gave less. */
  ownScore: z.number().optional(),
  /** Why it was `skipped`. */
  obstacle: obstacleSchema.optional(),
  /** The code of the error that took the place of an answer. */
  code: z.string().optional(),
  /** A long answer is cut to an excerpt. The whole is under one of the `stored` keys. */
  answer: jsonShape.optional(),
  stored: z.array(z.string()).optional(),
  /** The answer's booleans, labels and empty or filled lists, as `outcomeName` writes them. */
  outcomes: z.array(z.string()).optional(),
  /** The kind and the field of every difference, where `differences` is cut short. */
  differing: z.array(z.string()).optional(),
  /** What the trial changed in its workspace, as a git patch. */
  diff: z.string().optional(),
  /** What the answer would take in production. Absent when there was no answer. */
  price: priceSchema.optional(),
  terms: z.array(termSchema).optional(),
  /** For a cascade, what its rules read. It is absent if the answer broke. */
  signals: signalsSchema.optional(),
  /** A cascade passed it on to the recorded model, after this wait, so its gap is 0. */
  passedOn: z.object({ waitMs: known }).optional(),
  /** The candidate could not answer, as when the prompt is too long for it, so it saves nothing here. */
  unable: z.boolean().optional(),
  /** Each model spec that was asked, with the id under which its server answered. */
  answeredBy: z.array(z.object({ model: z.string(), id: z.string() })).optional(),
  /** When the newest of its answers was bought, in ISO 8601. */
  answeredAt: z.string().optional(),
  /** Set when the server read far fewer tokens than the prompt has. */
  cutPrompt: z.object({ read: z.number(), recorded: z.number() }).optional(),
  /** In a rerun of the workflow, a new checkpoint that nobody answered. */
  unanswered: z.string().optional(),
  /** The recorded settings that its model was not sent as they were. */
  leftOut: z.array(z.string()).optional(),
  /** In a rerun of the workflow, the steps that made live calls. */
  liveSteps: z.array(z.string()).optional(),
});
export type Trial = z.infer<typeof trialSchema>;

/** How a trial ended. */
export type TrialOutcome = Trial["outcome"];

/** Trials, counted by outcome. */
export const tallySchema = z.object({ pass: count, fail: count, error: count, unscored: count, skipped: count });
export type Tally = z.infer<typeof tallySchema>;

/** Counts trials by outcome. */
export function tally(trials: Iterable<{ outcome: TrialOutcome }>): Tally {
  const counts = { pass: 0, fail: 0, error: 0, unscored: 0, skipped: 0 };
  for (const { outcome } of trials) counts[outcome]++;
  return counts;
}

/** How many trials ran, however they ended. */
export function ran(trials: Tally): number {
  return trials.pass + trials.fail + trials.error + trials.unscored;
}

/** A trial's score from 0 to 1, if it has one. */
export function pointsOf(trial: Pick<Trial, "outcome" | "score"> | undefined): number | undefined {
  if (trial?.outcome === "pass") return 1;
  return trial?.outcome === "fail" ? (trial.score ?? 0) : undefined;
}

/** A trial as it compares with the recording, whichever of the two is right. */
export function asCompared<T extends Trial | undefined>(trial: T): T {
  const compared = trial?.review?.compared;
  return compared ? { ...trial, score: undefined, ownScore: undefined, ...compared } : trial;
}

/** Whether a trial counts as failed only for a difference from the recording on which nobody has ruled. */
export function isUnruled(trial: Trial | undefined): boolean {
  return trial?.review?.difference !== undefined && trial.outcome !== "pass" && trial.ownScore === undefined;
}

/** Whether a trial has its reference in it at all. A list of findings seldom scores 1, so a fair part of one will do. */
export function reproduces(trial: Pick<Trial, "outcome" | "score"> | undefined): boolean {
  return (pointsOf(trial) ?? 0) > 0.25;
}

/** How an answer broke, if it did: it was cut off, refused, empty or against its schema. */
export function breakOf(trial: Pick<Trial, "outcome" | "code" | "fault">): string | undefined {
  if (trial.outcome !== "fail") return undefined;
  return trial.code ?? { empty: "AGENT_EMPTY_OUTPUT", schema: "SCHEMA_NONCOMPLIANCE" }[trial.fault as string];
}

/** The worst of what several judges said: the lowest failure, else an error, else no score, else a pass. */
export function worstOf<T extends Pick<Trial, "outcome" | "score">>(first: T, ...others: T[]): T {
  const rank = (one: T): number => (one.outcome === "fail" ? (one.score ?? 0) : RANKS[one.outcome]);
  return others.reduce((worst, one) => (rank(one) < rank(worst) ? one : worst), first);
}

/** A partial score must not hide that another judge had none to give. */
const RANKS = { error: Number.MIN_VALUE, unscored: 2 * Number.MIN_VALUE, skipped: 1, pass: 2 };
