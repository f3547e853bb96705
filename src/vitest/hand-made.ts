import type { TestCase } from "vitest/node";
import type { HarnessRun, JudgeResult } from "vitest-evals";
import { groupBy } from "../engine/group-by.js";
import { type FoldedSuite, foldSuite } from "../report/fold.js";
import type { Receipt } from "../runners/receipt.js";
import type { Score } from "../scoring/score.js";
import type { Entry } from "../trials/log.js";
import { combine, mean } from "../verdict/cost.js";
import type { Control, Design, Observation } from "../verdict/study.js";
import type { HandTrial } from "./hand-trial.js";

/** What our scorers put in a judge's metadata. */
export interface ScorerMetadata {
  score?: Score;
  /** Its free text was left for a judge. */
  deferred?: boolean;
  receipts?: Receipt[];
}

type Scored = HandTrial & { result: Observation };

const MARGIN = 0.1;
const WORST_FIRST = ["fail", "error", "unscored", "pass"];

/** The trial that a test ran on `substitutionHarness`, if it ran one. */
export function handTrialOf(test: TestCase): HandTrial | undefined {
  const { harness } = metaOf(test);
  return harness?.name === "substitution" ? (harness.run.artifacts?.trial as HandTrial | undefined) : undefined;
}

/** The suites of a file that were put together from `substitutionHarness` and our scorers. */
export function foldHandMade(file: string, tests: TestCase[]): FoldedSuite[] {
  return [...groupBy(tests, topSuiteOf)].flatMap(([name, own]) => {
    const trials = own.flatMap(scoredTrial);
    // A test that failed before its run ended, or that a filter left out, may have been any candidate's trial.
    const lost = own.filter((test) => !metaOf(test).harness && isLost(test)).length;
    const byHarness = [...groupBy(trials, ({ harness }) => harness).values()];
    return byHarness.map((ofHarness, at) => foldTrials(file, at > 0 ? `${name} (${at + 1})` : name, ofHarness, lost));
  });
}

function foldTrials(file: string, name: string, trials: Scored[], lost: number): FoldedSuite {
  const baselines = firsts(trials, (trial) => trial.case.baseline);
  const studies = groupBy(trials, ({ whole, step, candidate }) => JSON.stringify(whole ? [step, candidate] : step));
  const entries = [...studies].flatMap(([id, own]) => {
    const [{ whole, step }] = own;
    const controls = trials.filter((one) => one.candidate === null && one.whole === whole && one.step === step);
    return studyEntries(
      id,
      own.filter(({ candidate }) => candidate !== null),
      controls,
      { lost, baselines: baselines.length },
    );
  });
  entries.push({ kind: "receipts", receipts: trials.flatMap(({ receipts }) => receipts) });
  const gate = { on: false, reason: "its own tests decide" };
  const runCost = mean(baselines.map((one) => one.runCost));
  return foldSuite(file, { name, baselines: baselines.length, margin: MARGIN, gate, dryRun: false, runCost }, entries);
}

function studyEntries(
  id: string,
  trials: Scored[],
  controls: Scored[],
  { lost, baselines }: { lost: number; baselines: number },
): Entry[] {
  const [first] = trials;
  if (!first) return [];
  const distinct = (own: Scored[]): Observation[] =>
    [
      ...groupBy(
        own.map(({ result }) => result),
        (result) => `${result.trial} ${result.case}`,
      ).values(),
    ].map(worst);
  const arms = [...groupBy(trials, ({ candidate }) => candidate ?? "")].map(([name, own]) => ({
    name,
    own,
    results: distinct(own),
  }));
  const cases = firsts(trials, (trial) => trial.case.id).map((trial) => trial.case);
  const perRuns = firsts(trials, (trial) => trial.case.baseline).map(({ perRun }) => perRun);
  const share = first.whole ? 1 : perRuns.length / baselines;
  const average = (figures: (number | null)[]): number | null =>
    mean(figures.map((figure) => figure && figure * share));
  const models = [...new Set(trials.map(({ recordedModel }) => recordedModel))];
  const design: Design = {
    id,
    subject: first.whole
      ? { kind: "workflow", swaps: { [first.step]: first.candidate ?? "" } }
      : { kind: "step", step: first.step, models, available: cases.length, untestable: [] },
    cases,
    trialsPerCase: Math.ceil(Math.max(...arms.map(({ results }) => results.length)) / cases.length),
    perRun: { ...combine(perRuns, average), calls: average(perRuns.map(({ calls }) => calls)) ?? 1 },
    arms: arms.map(({ name, own, results }) => ({
      name,
      judge: judgeOf(results),
      planned: results.length + lost,
      crossHarness: own.some((one) => one.crossHarness),
    })),
  };
  const results = distinct(controls);
  const controlled = new Set(results.map((result) => `${result.trial} ${result.case}`));
  const covers = trials.every(({ result }) => controlled.has(`${result.trial} ${result.case}`));
  const controlFor = (judge: string | null): Control => {
    if (!covers) return { unavailable: "run the same trials without model, as a control" };
    const isAlike = judge === null || results.every(({ judgement }) => !judgement || judgement.model === judge);
    return isAlike
      ? { results, through: Number.MAX_SAFE_INTEGER }
      : { unavailable: `have ${judge} judge the control too` };
  };
  const judges = new Set(design.arms.map(({ judge }) => judge));
  return [
    { kind: "design", design },
    ...arms.flatMap(({ name, results }) =>
      results.map((result): Entry => ({ kind: "trial", study: id, arm: name, result })),
    ),
    ...[...judges].map((judge): Entry => ({ kind: "control", study: id, judge, control: controlFor(judge) })),
  ];
}

/** A trial is as good as the worst that was said of it: by its attempt, by any scorer, or by its test. */
function scoredTrial(test: TestCase): Scored[] {
  const trial = handTrialOf(test);
  if (!trial) return [];
  const bare = (outcome: Observation["outcome"], reason?: string): Score =>
    ({ outcome, reason, differences: [], notes: [] }) as Score;
  const said = (metaOf(test).eval?.scores ?? []).map(({ name, score, metadata }) => ({
    name,
    points: score,
    ...(metadata as ScorerMetadata),
    isNote: metadata?.note !== undefined,
    note: metadata?.note,
  }));
  const ours = said.flatMap(({ score, deferred }) =>
    score && !(deferred && said.some((other) => other.score && !other.deferred)) ? [score] : [],
  );
  const others = said
    .filter(({ score, isNote }) => !score && !isNote)
    .map(({ name, points }) =>
      bare(points === null ? "unscored" : points >= 1 ? "pass" : "fail", `${name} scored ${points}`),
    );
  const scores = [...ours, ...others, ...(trial.ending ? [bare(trial.ending.outcome, trial.ending.reason)] : [])];
  if (scores.length === 0) scores.push(bare("unscored", "no scorer judged it"));
  const { state, errors = [] } = test.result();
  if (worst(scores).outcome === "pass" && (state === "failed" || test.diagnostic()?.flaky)) {
    scores.push(bare("fail", `its test failed: ${errors[0]?.message}`));
  }
  const score = worst(scores);
  const notes = [...score.notes, ...said.flatMap(({ note }) => (typeof note === "string" && note ? [note] : []))];
  const receipts = [...trial.receipts, ...said.flatMap((one) => one.receipts ?? [])];
  return [{ ...trial, receipts, result: { case: trial.case.id, ...score, notes, ...trial.measured } }];
}

function judgeOf(results: Observation[]): string | null {
  return results.find(({ judgement }) => judgement)?.judgement?.model ?? null;
}

function isLost(test: TestCase): boolean {
  const { state } = test.result();
  return (
    state === "failed" ||
    state === "pending" ||
    (state === "skipped" && test.project.globalConfig.testNamePattern !== undefined)
  );
}

function worst<T extends { outcome: string }>(scores: T[]): T {
  return scores.toSorted((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome))[0] as T;
}

function firsts<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

function topSuiteOf(test: TestCase): string {
  let { parent } = test;
  while (parent.type === "suite" && parent.parent.type === "suite") parent = parent.parent;
  return parent.type === "suite" ? parent.name : parent.relativeModuleId;
}

/** What vitest-evals keeps in a test's `meta`. */
function metaOf(test: TestCase): {
  harness?: { name: string; run: HarnessRun };
  eval?: { scores: (JudgeResult & { name: string })[] };
} {
  return test.meta() as object;
}
