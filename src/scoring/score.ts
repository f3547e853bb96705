import * as z from "zod";
import type { Json } from "../data/json.js";

const json = z.custom<Json>((value) => value !== undefined, "Expected a value");
const share = z.number().min(0).max(1);

/** One place where an answer departs from its reference. */
const differenceSchema = z.object({
  /** Such as `findings[2].line`; empty for the whole answer. */
  path: z.string(),
  /** The path as a `fields` override writes it: `findings[].line`. */
  field: z.string(),
  kind: z.enum(["changed", "missing", "extra"]),
  reference: json.optional(),
  answer: json.optional(),
  /** The schema names both values, so they may be posted. */
  isEnum: z.boolean().optional(),
});
export type Difference = z.infer<typeof differenceSchema>;

/** What the judge said on seeing the two answers in one order. */
const voteSchema = z.object({
  round: z.int().nonnegative(),
  order: z.enum(["reference-first", "answer-first"]),
  /** Which answer was materially worse; `null` when the judge gave no usable verdict. */
  worse: z.enum(["answer", "reference", "neither"]).nullable(),
  reason: z.string(),
});
export type Vote = z.infer<typeof voteSchema>;

/** The judge's part in a score. It has no votes when the judge only paired findings. */
export const judgementSchema = z.object({
  model: z.string(),
  /** The rubric's version, with a digest of the user's addition if there is one. */
  rubric: z.string(),
  votes: z.array(voteSchema),
  /** How the judge did on answers known to be wrong; `null` if that check could not be bought. */
  check: z.object({ shown: z.int(), passed: z.int(), trusted: z.boolean() }).nullable().optional(),
});

/** How one list of findings compares with the reference's. */
const findingsScoreSchema = z.object({
  field: z.string(),
  path: z.string(),
  recall: share,
  precision: share,
  /** Positions in the two lists, counted from 0. An item that was split or merged is in several pairs. */
  pairs: z.array(z.object({ reference: z.int().nonnegative(), answer: z.int().nonnegative() })),
  /** The reference's items that are in no pair. */
  missed: z.array(json),
  /** The answer's items that are in no pair. */
  added: z.array(json),
  /** For each of the reference's items, the credit that it earned and its labels. Absent where misses do not count. */
  items: z.array(z.object({ credit: share, labels: z.array(z.string()) })).optional(),
});
export type FindingsScore = z.infer<typeof findingsScoreSchema>;

/** A number or an id that may differ from its reference, so that only many answers together can show a fault in it. */
const looseValueSchema = z.union([
  z.object({ field: z.string(), reference: z.string(), answer: z.string() }),
  z.object({
    field: z.string(),
    reference: z.number(),
    answer: z.number(),
    /** How far the control usually strays at a number of this size. */
    usual: z.number(),
    /** Nothing is compared beside numbers like this one. */
    isAlone: z.boolean().optional(),
  }),
]);
export type LooseValue = z.infer<typeof looseValueSchema>;

/** How one answer compares with its reference. */
export const scoreSchema = z.object({
  outcome: z.enum(["pass", "fail", "unscored", "error"]),
  /** The credit that a `fail` still earns. Absent, a pass counts as 1 and a fail as 0. */
  score: share.optional(),
  /** Why it is `unscored`. */
  cause: z.enum(["no-judge", "judge-split", "judge-unusable", "judge-untrusted"]).optional(),
  /** The stage at which it failed. */
  fault: z.enum(["empty", "schema", "fields", "judged", "findings"]).optional(),
  /** One line on why it did not pass. */
  reason: z.string().optional(),
  differences: z.array(differenceSchema),
  /** Shown beside the verdict and never scored: a reordering, a length ratio, drift. */
  notes: z.array(z.string()),
  judgement: judgementSchema.optional(),
  findings: z.array(findingsScoreSchema).optional(),
  loose: z.array(looseValueSchema).optional(),
});
export type Score = z.infer<typeof scoreSchema>;

/** Text that differs from its reference, and that only a judge can weigh. */
export interface FreeText {
  path: string;
  reference: Json;
  answer: Json;
}
