import type { Receipt } from "../model/receipt.js";
import type { Purchases } from "../verdict/purchases.js";
import { type Control, type Design, type Observation, openStudy, type Study } from "../verdict/study.js";

/** What is known about a suite before any trial. */
export interface SuiteHeader {
  name: string;
  baselines: number;
  margin: number;
  /** Whether a verdict other than `comparable` fails the run, and a few words on why. */
  gate: { on: boolean; reason: string };
  dryRun: boolean;
  /** USD of an average recorded run; `null` is unknown. */
  runCost: number | null;
}

/** The most that a suite is expected to buy, and what it may. */
interface Estimate extends Purchases {
  budget: { usd: number; calls: number };
}

/** One fact about a suite's run. Entries are plain data: they travel from workers and shards to the reporter. */
export type Entry =
  | { kind: "design"; design: Design }
  | { kind: "trial"; study: string; arm: string; result: Observation }
  | { kind: "control"; study: string; judge: string | null; control: Control }
  | { kind: "receipts"; receipts: Receipt[] }
  | { kind: "estimate"; estimate: Estimate }
  | { kind: "note"; text: string };

/** Takes down an entry. */
export type Log = (entry: Entry) => void;

/** Adds a `trial` or `control` entry to its study. A `control` entry holds only the trials that are new. */
export function addEvidence(study: Study, entry: Extract<Entry, { study: string }>): void {
  if (entry.kind === "trial") {
    study.results.get(entry.arm)?.push(entry.result);
    return;
  }
  const [before, now] = [study.controls.get(entry.judge), entry.control];
  const grown = before && "results" in before && "results" in now;
  study.controls.set(entry.judge, grown ? { ...now, results: [...before.results, ...now.results] } : now);
}

/** The studies that a log describes, in order. */
export function studiesOf(entries: Entry[]): Study[] {
  const studies = new Map<string, Study>();
  for (const entry of entries) {
    if (entry.kind === "design") studies.set(entry.design.id, openStudy(entry.design));
    const study = "study" in entry ? studies.get(entry.study) : undefined;
    if (study && "study" in entry) addEvidence(study, entry);
  }
  return [...studies.values()];
}
