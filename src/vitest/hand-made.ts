import type { TestCase } from "vitest/node";
import { groupBy } from "../data/group-by.js";
import { type FoldedSuite, foldSuite } from "../report/fold.js";
import type { Entry } from "../study/log.js";
import { combine, mean } from "../verdict/cost.js";
import { DEFAULT_MARGIN } from "../verdict/rule.js";
import type { Control, Design, Observation } from "../verdict/study.js";
import { isLost, type Scored, scoredTrial, worst } from "./hand-score.js";

/** The suites of a file that were put together from `substitutionHarness` and our scorers. */
export function foldHandMade(file: string, tests: TestCase[]): FoldedSuite[] {
  return [...groupBy(tests, topSuiteOf)].flatMap(([name, own]) => {
    const trials = own.flatMap(scoredTrial);
    const lost = own.filter(isLost).length;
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
  return foldSuite(
    file,
    { name, baselines: baselines.length, margin: DEFAULT_MARGIN, gate, dryRun: false, runCost },
    entries,
  );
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

function judgeOf(results: Observation[]): string | null {
  return results.find(({ judgement }) => judgement)?.judgement?.model ?? null;
}

function firsts<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

function topSuiteOf(test: TestCase): string {
  let { parent } = test;
  while (parent.type === "suite" && parent.parent.type === "suite") parent = parent.parent;
  return parent.type === "suite" ? parent.name : parent.relativeModuleId;
}
