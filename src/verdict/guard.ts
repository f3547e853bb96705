import { brokenAlthoughAccepted, brokenAmong, brokenReruns, brokenScript, MOST_NAMED, TRIES } from "./breaks.js";
import { acceptedTrial, callsByRun, runGaps } from "./by-run.js";
import { admitted, checkAnswers, checkRareOutcomes } from "./checks.js";
import { type Asking, type Comparison, inputsOf } from "./comparison.js";
import { checkControl } from "./control-health.js";
import { type Decision, inconclusive } from "./decision.js";
import { checkLooseValues } from "./loose-values.js";
import { failedBy, showsWithin, showsWorse, whyOpen } from "./rule.js";
import { checkSteadyFindings } from "./steady-findings.js";
import { type Case, FIRST_ROUND, inputsToTry, slotsOf } from "./study.js";
import { gravest } from "./suspicion.js";
import { pointsOf } from "./trial.js";

/** How many runs are rerun whole although their steps held: fewer where the recorded workflow is noisy itself. */
const RERUNS = { steady: 5, noisy: 3 };

/**
 * Looks for what a change broke, and proves no margin. A run is tried at its changed steps, and is rerun whole only if
 * one of them steadily answers otherwise, or if the steps cannot speak for it.
 */
export function* guard(whole: Comparison): Asking<Decision> {
  const { study, steps } = whole;
  const runs = inputsToTry(study);
  const limit = Math.ceil((runs.length * study.rules.margin) / 2 - 1e-9);
  const broken = new Set<Case>();
  const faults: (Decision | undefined)[] = [];
  whole.restsOnSteps = steps.length > 0;

  for (const step of steps) {
    const undone = yield* tryAll(step, inputsToTry(step.study));
    if (!undone) yield* followBreaks(whole, step, broken, limit);
    faults.push(undone ?? (broken.size < limit ? yield* followFault(whole, step) : undefined));
  }
  if (broken.size < limit && !gravest(faults)) {
    const accepted = runs.filter((run) => acceptedTrial(whole, run));
    for (const run of yield* brokenAlthoughAccepted(whole, accepted.slice(0, Math.max(limit, MOST_NAMED))))
      broken.add(run);
    const unaccepted = runs.filter((run) => !accepted.includes(run));
    const hidden = yield* rerunFew(whole, unaccepted);
    for (const run of hidden) broken.add(run);
    const undone = yield* tryAll(whole, hidden.length > 0 ? unaccepted : runs.filter(({ changed }) => !changed));
    const script = undone ? undefined : yield* brokenScript(whole);
    if (script) return script;
    for (const batch of undone ? [] : batchesOf(failedInputs(whole)))
      if (broken.size < Math.max(limit, MOST_NAMED))
        for (const run of yield* brokenAmong(whole, batch)) broken.add(run);
    faults.push(undone ?? (broken.size < limit ? yield* faultOf(whole) : undefined));
  }

  const ids = [...broken].map(({ id }) => id).sort();
  const listed = ids.length > 0 && { broken: ids };
  if (ids.length >= limit)
    return { verdict: "not-comparable", cause: { kind: "broken-inputs", cases: ids }, ...listed };
  const fault = gravest([...faults, ...[...steps, whole].map(whyUndone)]);
  if (fault) return { ...fault, ...listed };
  const isProven = ids.length === 0 && showsWithin(runGaps(whole, "against"), study.rules.margin);
  return isProven ? { verdict: "comparable" } : { verdict: "promising", cause: { kind: "guarded" }, ...listed };
}

/** Asks for every case, and again for one that got no score. It says why, if too many still have none. */
function* tryAll(comparison: Comparison, cases: Case[]): Asking<Decision | undefined> {
  const { trials, margin } = comparison.study.rules;
  const inputs = yield* admitted(comparison, cases);
  if (inputs.length * 2 < cases.length) return inconclusive({ kind: "redacted" });
  for (const end of [FIRST_ROUND, inputs.length]) {
    const slots = slotsOf(inputs.slice(0, end), trials ?? 1);
    if (!(yield* comparison.ask("candidate", slots))) return whyUndone(comparison);
    const again = slots.map((slot) =>
      !trials && comparison.trial("candidate", slot)?.outcome === "unscored" ? { ...slot, trial: 2 } : slot,
    );
    comparison.sample = (yield* comparison.ask("candidate", again)) ? again : slots;
    const open = comparison.sample.filter((slot) => pointsOf(comparison.trial("candidate", slot)) === undefined);
    if (open.length > slots.length * (end < inputs.length ? 1 / 2 : margin))
      return inconclusive(whyOpen(comparison, true));
  }
  return checkAnswers(comparison);
}

/** Where a step steadily answers otherwise, its new answer flows on, and the workflow's result decides. */
function* followBreaks(whole: Comparison, step: Comparison, broken: Set<Case>, limit: number): Asking<void> {
  const most = Math.max(limit, MOST_NAMED);
  // Each call of a run has its chance to look broken, and one more try makes up for four times the calls.
  const calls = whole.steps.reduce((all, { study }) => all + inputsToTry(study).length, 0);
  const tries = TRIES + Math.max(0, Math.round(Math.log2(calls / inputsToTry(whole.study).length) / 2));
  for (const batch of batchesOf(failedInputs(step))) {
    if (broken.size >= most) return;
    const runs = runsWith(whole, yield* brokenAmong(step, batch, { tries })).filter((run) => !broken.has(run));
    while (runs.length > 0 && broken.size < most) {
      const isRed = broken.size >= limit;
      const next = runs.splice(0, (isRed ? most : limit) - broken.size);
      for (const run of yield* brokenAmong(whole, next, { tries: isRed ? 1 : TRIES, control: false })) broken.add(run);
    }
  }
}

/** A step that is worse, with no input that fails every time, counts unless the workflow's result is none the worse. */
function* followFault(whole: Comparison, step: Comparison): Asking<Decision | undefined> {
  const fault = yield* faultOf(step);
  if (fault?.verdict !== "not-comparable") return fault;
  const runs = runsWith(whole, failedInputs(step)).slice(0, FIRST_ROUND);
  const failed = yield* brokenAmong(whole, runs, { tries: 1, control: false });
  return failed.length * 2 >= runs.length ? fault : undefined;
}

/** The usual test and its checks, as far as they show a fault or that the control can excuse nothing. */
function* faultOf(comparison: Comparison): Asking<Decision | undefined> {
  const { sample, study } = comparison;
  const isWorse = (reading: "hopeful" | "for"): boolean =>
    showsWorse(comparison.inputGaps(reading), study.rules.margin);
  if (sample.length === 0) return undefined;
  yield* comparison.ask("control", failedBy(comparison, "candidate"));
  if (isWorse("hopeful")) yield* comparison.ask("control", sample);
  if (isWorse("for")) return { verdict: "not-comparable" };
  const checks = [checkLooseValues, checkSteadyFindings, ...(study.steps ? [] : [checkRareOutcomes])];
  for (const check of checks) {
    const found = yield* check(comparison);
    if (found?.verdict === "not-comparable" || found?.cause?.kind === "cannot-tell") return found;
  }
  const excused = failedBy(comparison, "candidate").filter(
    (slot) => comparison.trial("control", slot)?.outcome === "fail",
  );
  return excused.length > sample.length * study.rules.margin ? yield* checkControl(comparison) : undefined;
}

/** An answer that a judge passed may still trip the script, so runs with such answers go first. */
function* rerunFew(whole: Comparison, runs: Case[]): Asking<Case[]> {
  const callsOf = callsByRun(whole);
  const isJudged = (run: Case): boolean =>
    callsOf(run).some(({ step, slots }) => slots.some((slot) => step.trial("candidate", slot)?.judgement));
  const untried = runs.filter((run) => run.changed && !whole.trial("candidate", { case: run, trial: 1 }));
  const few = [...untried.filter(isJudged), ...untried.filter((run) => !isJudged(run))].slice(0, RERUNS.steady);
  const broken = yield* brokenReruns(whole, few.slice(0, RERUNS.noisy), RERUNS.noisy);
  const isNoisy = whole.trials("control").some(({ outcome }) => outcome === "fail");
  return isNoisy || broken.length > 0 ? broken : yield* brokenReruns(whole, few.slice(RERUNS.noisy));
}

function whyUndone(comparison: Comparison): Decision | undefined {
  const { candidate, control } = comparison.obstacles;
  const obstacle = candidate ?? (comparison.uncontrolled ? undefined : control);
  return obstacle ? inconclusive(obstacle) : checkAnswers(comparison);
}

function failedInputs(comparison: Comparison): Case[] {
  return inputsOf(failedBy(comparison, "candidate")).map(([slot]) => slot.case);
}

function runsWith({ study }: Comparison, calls: Case[]): Case[] {
  return study.cases.filter(({ changed }) => calls.some(({ input }) => changed?.includes(input)));
}

function batchesOf(cases: Case[]): Case[][] {
  const starts = cases.flatMap((_, at) => (at % MOST_NAMED === 0 ? at : []));
  return starts.map((start) => cases.slice(start, start + MOST_NAMED));
}
