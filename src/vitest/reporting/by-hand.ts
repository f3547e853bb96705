import type { TestCase } from "vitest/node";
import type { HarnessRun, JudgeResult } from "vitest-evals";
import { retiredModels } from "../../baseline/retired-models.js";
import { groupBy } from "../../data/group-by.js";
import type { Json } from "../../data/json.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { SuiteLog } from "../../report/fold.js";
import { unseenValues } from "../../scoring/fields/unseen-values.js";
import type { Loosening } from "../../scoring/loosening/loosening.js";
import { caseExcerpt, otherTasks, roomFor, trialExcerpt } from "../../study/log/excerpts.js";
import type { Entry } from "../../study/log/log.js";
import { stepOutcomes } from "../../study/planning/outcomes.js";
import { combineScores } from "../../study/trials/combine-scores.js";
import { combine, mean } from "../../verdict/cost.js";
import { DEFAULT_MARGIN } from "../../verdict/rule.js";
import { type PerRun, type Side, type Study, type StudyCandidate, slotKey } from "../../verdict/study.js";
import { type Trial, worstOf } from "../../verdict/trial.js";
import { type ByHand, type Substitution, substitutionOf } from "../harnesses/substitution-run.js";
import { assessedBy, factsOf } from "../scorers/judge-result.js";

/** A test that ran `substitutionHarness`. Its trial has been judged. */
type Ran = ByHand & Omit<Substitution, "byHand"> & { reference: Json; loosened: Loosening[] };

const AVERAGED =
  "fieldScorer gives free text no score, which vitest-evals counts as 0. Use comparable(), or judgeThreshold: null";

const OLDER = "Some baselines are from before a step moved to another model. Costs are those of the later runs.";
const MIXED = "The baselines are of several versions of the script, and costs are averaged over all of them.";

/** What a test's run says of itself, if the test ran `substitutionHarness`. */
export function byHandOf(test: TestCase): ByHand | undefined {
  return substitutionOf(metaOf(test).harness?.run)?.byHand;
}

/** All that a test paid for or reused: through a study, a harness or a judge. */
export function receiptsOf(test: TestCase): Receipt[] {
  const { harness, eval: judged } = metaOf(test);
  const own = substitutionOf(harness?.run) ?? (harness?.name === "workflow" ? harness.run.artifacts : undefined);
  const logged = test
    .meta()
    .agentprismEvals?.entries?.flatMap((entry) => (entry.kind === "receipts" ? entry.receipts : []));
  return [
    ...(logged ?? []),
    ...((own?.receipts as Receipt[] | undefined) ?? []),
    ...(judged?.scores ?? []).flatMap((result) => factsOf(result)?.receipts ?? []),
  ];
}

/** The logs of the suites in a file that were put together from `substitutionHarness` and some judges. */
export function logsByHand(tests: TestCase[]): Omit<SuiteLog, "file">[] {
  return [...groupBy(tests, topSuiteOf)].flatMap(([name, own]) => {
    const byHarness = groupBy(own.flatMap(ranBy), ({ harness }) => harness);
    return [...byHarness.values()].map((ran, at) => ({
      ...logOf(at > 0 ? `${name} (${at + 1})` : name, ran),
      lost: own.some(isLost),
    }));
  });
}

/** A trial is no better than its test: an assertion that failed fails it too. */
function ranBy(test: TestCase): Ran[] {
  const { harness, eval: judged } = metaOf(test);
  const substitution = substitutionOf(harness?.run);
  if (!harness || !substitution?.byHand) return [];
  const results = judged?.scores ?? [];
  let trial: Trial = {
    ...combineScores(substitution.trial, results.map(assessedBy)),
    answer: harness.run.output as Json,
  };
  const { state, errors = [] } = test.result();
  if (trial.outcome === "pass" && (state === "failed" || test.diagnostic()?.flaky)) {
    const wasAveraged = judged?.thresholdFailed && results.some((result) => factsOf(result)?.deferred);
    trial = {
      ...trial,
      outcome: wasAveraged ? "unscored" : "fail",
      reason: wasAveraged ? AVERAGED : `its test failed: ${errors[0]?.message}`,
    };
  }
  const reference = harness.run.artifacts?.reference as Json;
  return [
    {
      ...substitution,
      ...substitution.byHand,
      trial,
      reference,
      loosened: results.flatMap((result) => factsOf(result)?.loosened ?? []),
      receipts: receiptsOf(test),
    },
  ];
}

function logOf(name: string, ran: Ran[]): Pick<SuiteLog, "header" | "entries"> {
  const baselines = firsts(ran, (one) => one.baseline);
  const until = Math.max(...retiredModels(baselines.map(({ use }) => use)).map((one) => one.until));
  const today = baselines.filter(({ use }) => (use.at ?? Number.POSITIVE_INFINITY) > until);
  const names = new Set(today.map(({ baseline }) => baseline));
  const partOf = ({ whole, step, from }: Ran): string => JSON.stringify([whole, step, whole || from]);
  const studies = groupBy(
    ran.filter(({ isControl }) => !isControl),
    (one) => partOf(one) + (one.whole ? one.candidate : ""),
  );
  const entries = [...studies].flatMap(([id, own]) => {
    const [{ step, from }] = own;
    const controls = ran.filter((one) => one.isControl && partOf(one) === partOf(own[0]));
    const isSplit = ran.some((one) => !one.whole && one.step === step && one.from !== from);
    return entriesOf({ id, name: isSplit ? `${step} (${from})` : step, today: names, size: ran.length }, own, controls);
  });
  const versions = groupBy(today, ({ use }) => use.version).size;
  if (today.length < baselines.length) entries.push({ kind: "note", text: OLDER });
  else if (versions > 1) entries.push({ kind: "note", text: MIXED });
  const header = {
    name,
    baselines: baselines.length,
    margin: DEFAULT_MARGIN,
    gate: { on: false, reason: "its own tests decide" },
    dryRun: false,
    runCost: mean(today.map((one) => one.runCost)),
    scripted: true,
  };
  return { header, entries: [...entries, { kind: "receipts", receipts: ran.flatMap(({ receipts }) => receipts) }] };
}

function entriesOf(
  { id, name, today, size }: { id: string; name: string; today: Set<string>; size: number },
  ran: [Ran, ...Ran[]],
  controls: Ran[],
): Entry[] {
  const [{ whole, step, candidate }] = ran;
  const room = roomFor(size, size);
  const tried = firsts(ran, (one) => one.case.id);
  const { recorded, earned } = stepOutcomes(tried);
  const othersOf = otherTasks(tried, ({ task }) => task);
  const byCandidate = [...groupBy(ran, (one) => one.candidate)];
  const candidates = byCandidate.map(
    ([model, own]): StudyCandidate => ({
      name: model,
      judge: judgeOf(own),
      crossHarness: own.some((one) => one.crossHarness),
    }),
  );
  const study: Study = {
    id,
    subject: whole
      ? { kind: "workflow", swaps: { [step]: candidate }, steps: [step] }
      : { kind: "step", step, name, models: [...new Set(ran.map((one) => one.recordedModel))], untestable: [] },
    cases: tried.map((one) => ({ ...one.case, lent: !today.has(one.baseline), outcomes: recorded(one) })),
    candidates,
    options: candidates.length,
    unseen: whole ? undefined : [{ step, ...unseenValues(tried) }].filter(({ values }) => values.length > 0),
    rules: { margin: DEFAULT_MARGIN, earlyStop: false, control: true, byHand: true },
    perRun: perRunOf(ran, today),
  };
  // One sample counts once, at its worst, however many tests ran it.
  const trialsOf = (side: Side, own: Ran[]): Entry[] =>
    [...groupBy(own, ({ trial }) => slotKey(trial.case, trial.trial)).values()].map(([first, ...others]) => {
      const trial = worstOf(first.trial, ...others.map((one) => one.trial));
      const outcomes = earned(first, trial);
      return { kind: "trial", study: id, side, trial: trialExcerpt({ ...trial, outcomes }, room.trial) };
    });
  // A control that another judge scored is no measure for this one.
  const controlled = [...new Set(candidates.map(({ judge }) => judge))].filter((judge) =>
    controls.every(({ trial: { judgement } }) => judge === null || (judgement?.model ?? judge) === judge),
  );
  return [
    { kind: "study", study },
    {
      kind: "loosened",
      study: id,
      loosened: firsts(
        ran.flatMap(({ loosened }) => loosened),
        ({ field }) => field,
      ),
    },
    ...tried.map(
      ({ case: one, task, reference }): Entry => ({
        kind: "case",
        study: id,
        id: one.id,
        ...caseExcerpt({ task, reference }, othersOf(task), room.case),
      }),
    ),
    ...byCandidate.flatMap(([model, own]) => trialsOf({ candidate: model }, own)),
    ...controlled.flatMap((judge) => trialsOf({ controlFor: judge }, controls)),
  ];
}

/** What the calls of one study take in an average run of `today`'s. */
function perRunOf(ran: [Ran, ...Ran[]], today: Set<string>): PerRun {
  const own = ran.filter(({ baseline }) => today.has(baseline));
  const perRuns = firsts(own, (one) => one.baseline).map(({ perRun }) => perRun);
  const runs = ran[0].whole ? perRuns.length : today.size;
  const average = (figures: (number | null)[]): number | null =>
    mean(figures.map((figure) => figure && (figure * figures.length) / runs));
  const price = combine(perRuns, average);
  const untestable = average(perRuns.map((one) => one.untestable ?? 0)) ?? 0;
  const seen = average(firsts(own, (one) => one.case.id).map((one) => one.case.recorded.cost)) ?? 0;
  const unseen = Math.max(0, (price.cost ?? 0) - untestable - seen);
  return { ...price, calls: average(perRuns.map(({ calls }) => calls)) ?? 1, untestable, unseen };
}

/** Whether a test failed before its run ended, or was left out by a filter. It may have been any candidate's trial. */
function isLost(test: TestCase): boolean {
  if (byHandOf(test)) return false;
  const { state } = test.result();
  const isFiltered = state === "skipped" && test.project.globalConfig.testNamePattern !== undefined;
  return (state === "failed" && !metaOf(test).eval) || state === "pending" || isFiltered;
}

function judgeOf(ran: Ran[]): string | null {
  return ran.find(({ trial }) => trial.judgement)?.trial.judgement?.model ?? null;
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
  eval?: { scores: (JudgeResult & { name: string })[]; thresholdFailed: boolean };
} {
  return test.meta() as object;
}
