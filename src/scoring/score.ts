import type { Json } from "../data/json.js";

/** One place where an answer departs from its reference. */
export interface Difference {
  /** Such as `findings[2].line`; empty for the whole answer. */
  path: string;
  /** The path as a `fields` override writes it: `findings[].line`. */
  field: string;
  kind: "changed" | "missing" | "extra";
  reference?: Json;
  answer?: Json;
}

/** What the judge said on seeing the two answers in one order. */
export interface Vote {
  round: number;
  order: "reference-first" | "answer-first";
  /** Which answer was materially worse; `null` when the judge gave no usable verdict. */
  worse: "answer" | "reference" | "neither" | null;
  reason: string;
}

/** The judge's part in a score. */
interface Judgement {
  model: string;
  /** The rubric's version, with a digest of the user's addition if there is one. */
  rubric: string;
  votes: Vote[];
}

/** How one answer compares with its reference. */
export interface Score {
  outcome: "pass" | "fail" | "unscored" | "error";
  /** One line on why it did not pass. */
  reason?: string;
  differences: Difference[];
  /** Shown beside the verdict and never scored: a reordering, a length ratio, drift. */
  notes: string[];
  judgement?: Judgement;
}

/** Text that differs from its reference, and that only a judge can weigh. */
export interface FreeText {
  path: string;
  reference: Json;
  answer: Json;
}

/** What comparing two values turned up. */
export interface Findings {
  differences: Difference[];
  freeText: FreeText[];
  notes: string[];
}
