import type { Json } from "../../data/json.js";
import type { BudgetLimits } from "../../model/money/budget.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { Candidate } from "../../replay/candidate.js";
import type { Loosening } from "../../scoring/loosening/loosening.js";
import type { Gate } from "../../verdict/gate.js";
import type { Purchases } from "../../verdict/purchases.js";
import type { Side, Study } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { StepPlace } from "../planning/step-places.js";

/** What is known about a suite before any trial. */
export interface SuiteHeader {
  name: string;
  baselines: number;
  margin: number;
  gate: Gate;
  dryRun: boolean;
  /** Whether cascades are tried. It is absent for a suite by hand, which has no such option. */
  cascades?: boolean;
  /** USD of an average recorded run; `null` is unknown. */
  runCost: number | null;
  /** Whether there is a script, with which the steps could be checked together. */
  scripted: boolean;
  /** For the runs of an app, whether the suite has that app. */
  app?: boolean;
  /** In USD. It is `shared` with the run's other suites that have none of their own. */
  budget?: { usd: number; shared: boolean };
  /** Where each step gets its model. */
  places?: StepPlace[];
  /** The files of today's scripted runs by workflow, and those of the nested workflows that the suite names. */
  recorded?: { runs: Record<string, string[]>; workflows?: Record<string, string> };
  /** What each candidate's name stands for. */
  candidates?: [name: string, candidate: Candidate][];
}

/** The least and the most that one part of a run can buy. Two parts with the same `id` would buy the same answers. */
export interface EstimatePart {
  id: string;
  least: Purchases;
  /** What it buys if no answer fails. */
  faultless: Purchases;
  /** What it buys in each of some runs that might happen. They are in the same order in every part. */
  outlooks: Purchases[];
  most: Purchases;
}

/** One fact about a suite's run. Entries are plain data: they travel from workers and shards to the reporter. */
export type Entry =
  /** A study that is `optional` confirms a plan that the suite chose itself. */
  | { kind: "study"; study: Study; optional?: boolean }
  /** The texts of a case that was tried, once for all its trials. */
  | { kind: "case"; study: string; id: string; task: string; reference: Json; conversation?: Json[] }
  /** `step` is the id of one of the study's `steps`. */
  | { kind: "trial"; study: string; step?: string; side: Side; trial: Trial }
  /** What the control has shown may vary. */
  | { kind: "loosened"; study: string; step?: string; loosened: Loosening[] }
  | { kind: "receipts"; study?: string; receipts: Receipt[] }
  | { kind: "estimate"; parts: EstimatePart[]; budget: BudgetLimits }
  | { kind: "note"; study?: string; text: string };

/** Takes down an entry. */
export type Log = (entry: Entry) => void;

/** The id of the study that an entry is about, if it is about one. */
export function studyOf(entry: Entry): string | undefined {
  return entry.kind === "study" ? entry.study.id : "study" in entry ? entry.study : undefined;
}
