import * as z from "zod";
import { obstacleSchema } from "./trial.js";

const count = z.int().nonnegative();
const texts = z.array(z.string());

/** Of a step or a workflow on a candidate. `promising` holds on the recorded inputs, which are too few to say more. */
export const verdictSchema = z.enum(["comparable", "promising", "not-comparable", "inconclusive"]);
export type Verdict = z.infer<typeof verdictSchema>;

/** Why a verdict is not `comparable`, where that is more than a candidate's being worse. */
export const causeSchema = z.discriminatedUnion("kind", [
  ...obstacleSchema.options,
  /**
   * So many `moreRuns` would settle it, where that is certain, or else some within `likelyRuns`. It has neither while
   * recorded inputs are `untried`. If `capped`, `casesPerStep` is too low for all the inputs that it takes.
   */
  z.object({
    kind: z.literal("too-few-inputs"),
    moreRuns: count.optional(),
    likelyRuns: z.object({ low: count, high: count }).optional(),
    untried: count.optional(),
    capped: z.boolean(),
  }),
  z.object({ kind: z.literal("too-close") }),
  /** Rulings could show it to hold. If it `looksWorse`, it would be rejected if all its differences were faults. */
  z.object({ kind: z.literal("to-review"), looksWorse: z.boolean() }),
  /** A survey gave up on the candidate, which the `untried` inputs could still show to hold. */
  z.object({ kind: z.literal("passed-over"), untried: count }),
  /** The candidate fails so often that only the control could excuse it, and that could not be bought. */
  z.object({ kind: z.literal("looks-worse"), obstacle: obstacleSchema }),
  /** Only in a report of format 2. */
  z.object({ kind: z.literal("too-few-unseen-runs"), moreRuns: count }),
  z.object({ kind: z.literal("challenge"), cases: texts }),
  z.object({ kind: z.literal("rare-outcome"), outcome: z.string(), cases: texts }),
  /** Over all the answers, a loosened number or id is not what the control gives. */
  z.object({
    kind: z.literal("loose-value"),
    field: z.string(),
    fault: z.enum(["constant", "high", "low", "noisier"]),
  }),
  /** All that is compared is so noisy that another input's answer would do as well. */
  z.object({ kind: z.literal("cannot-tell"), field: z.string() }),
  /** It misses findings that the control nearly always repeats, which may all have one `label`. */
  z.object({ kind: z.literal("lost-findings"), field: z.string(), label: z.string().optional() }),
  /** The control agrees with itself more than with the recording, or the reverse, or little with either. */
  z.object({ kind: z.literal(["stale-baselines", "control-differs", "noisy"]), cases: texts }),
  /** The user's own judges, or the check of files, fail both sides on most inputs. */
  z.object({ kind: z.literal("control-rejected"), cases: texts }),
  /** The control's answers broke with `code`, more often than recorded ones did. */
  z.object({ kind: z.literal("control-breaks"), code: z.string(), trials: count }),
  /** Weighted by calls, the `gap` is over the margin. */
  z.object({ kind: z.literal("heavy-inputs"), cases: texts, gap: z.number() }),
  /** A constant would pass, since no recorded answer of `step` has these values. */
  z.object({ kind: z.literal("never-seen"), step: z.string(), values: texts }),
  /** The script fails on the recorded answers too, or a change fails these runs every time, and the control never. */
  z.object({ kind: z.literal(["broken-script", "broken-inputs"]), cases: texts }),
  /** Each swap holds alone. Run by run, their `gap` together is not shown to be within the margin. */
  z.object({ kind: z.literal("errors-add-up"), gap: z.number() }),
  /** A guard found too little broken to fail, and did not prove the margin. */
  z.object({ kind: z.literal("guarded") }),
  z.object({ kind: z.literal("redacted"), outcome: z.string().optional() }),
  z.object({ kind: z.literal("mixed-models"), model: z.string(), ids: texts }),
  z.object({ kind: z.literal("cut-prompt"), read: z.number(), recorded: z.number() }),
  z.object({ kind: z.literal("never-reached"), step: z.string() }),
  z.object({ kind: z.literal("untestable"), reason: z.string() }),
  z.object({ kind: z.literal(["errors", "unscored", "judge-unchecked", "incomplete"]) }),
]);
export type Cause = z.infer<typeof causeSchema>;

/** Whether a `comparable` candidate has the evidence that a pick among so many `options` needs, or why not. */
export const choiceSchema = z.object({ options: count, proven: z.boolean(), cause: causeSchema.optional() });

/** A verdict, and its cause. */
export interface Decision {
  verdict: Verdict;
  cause?: Cause;
  choice?: z.infer<typeof choiceSchema>;
  /** The runs that a change is shown to break. */
  broken?: string[];
}

/** No verdict, for this cause. */
export function inconclusive(cause: Cause): Decision {
  return { verdict: "inconclusive", cause };
}

/** Whether a verdict speaks for its candidate. */
export function isPositive(verdict: Verdict): boolean {
  return verdict === "comparable" || verdict === "promising";
}

/** Whether a candidate may be advised: it is `comparable`, and not just as the luckiest of several. */
export function isProven({ verdict, choice }: Decision): boolean {
  return verdict === "comparable" && choice?.proven !== false;
}
