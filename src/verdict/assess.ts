import { groupBy } from "../data/group-by.js";
import { costAtFirstShare } from "./cache-share.js";
import { type Change, delta, perRunChange } from "./cost.js";
import { decide, type Evidence, needsControl } from "./rule.js";
import { type Count, meanPassHatK, wilson } from "./statistics.js";
import type { Arm, Observation, Study } from "./study.js";
import { type Tally, type TrialResult, tally, type Verdict } from "./trial.js";

/** A verdict with its evidence and its price. */
export interface Assessment {
  verdict: Verdict;
  trials: Tally;
  /** Stopped early, so the counts are no rate. */
  stopped: boolean;
  /** The control's trials that the verdict rests on; `null` when none was needed or none could be had. */
  control: Tally | null;
  /** A control was needed but was off or out of reach, and counted as faultless. */
  uncontrolled: boolean;
  /** Passes over scored trials, with the 95% Wilson interval; `null` when stopped or when nothing was scored. */
  passRate: { rate: number; low: number; high: number } | null;
  /** The chance that all `k` trials of a case pass; `null` like `passRate`. */
  passHatK: { k: number; value: number } | null;
  /** USD per workflow run. `delta` is candidate less baseline; `crossHarness` labels a saving across harnesses. */
  cost: Change & { delta: number | null; crossHarness: boolean };
  /** Per workflow run. */
  tokens: Change;
  /** Summed over the calls of one workflow run. */
  latencyMs: Change;
  results: TrialResult[];
}

/** What an arm's verdict rests on so far. */
export interface Standing extends Evidence {
  /** The control's trials behind `control`: those of the waves that the arm ran, whatever other arms made it run. */
  controlResults: TrialResult[];
  /** Why a control that was needed could not be had. */
  uncontrolled?: string;
  /** Whether a control is needed, and its trials have yet to run. */
  controlDue: boolean;
}

/** Weighs an arm's trials so far against the control, if it needs one. */
export function standing(study: Study, arm: Arm, margin: number): Standing {
  const results = study.results.get(arm.name) ?? [];
  const alone = { candidate: tally(results), control: null, margin, controlResults: [], controlDue: false };
  if (!needsControl(alone.candidate.fail, arm.planned, margin)) return alone;

  const control = study.controls.get(arm.judge);
  if (control && "unavailable" in control) return { ...alone, uncontrolled: control.unavailable };
  const last = results.reduce((most, one) => (one.outcome === "skipped" ? most : Math.max(most, one.trial)), 0);
  if (!control || control.through < last) return { ...alone, controlDue: true };
  const cases = new Set(results.map((result) => result.case));
  const controlResults = control.results.filter((result) => result.trial <= last && cases.has(result.case));
  return { ...alone, control: tally(controlResults), controlResults };
}

/** Whether every trial of an arm has a result, those of a control that it needs included. */
export function isComplete(study: Study, arm: Arm, margin: number): boolean {
  return (study.results.get(arm.name)?.length ?? 0) >= arm.planned && !standing(study, arm, margin).controlDue;
}

/**
 * The cases that a changed script breaks by itself, which no margin for noise excuses: it fails them on the recorded
 * answers, and in every trial. If it passes any, it only wants other answers, as after a change of schema.
 */
export function brokenByScript({ subject }: Study, results: TrialResult[], { controlResults }: Standing): string[] {
  const broken = new Set(subject.kind === "workflow" ? subject.script?.brokenCases : []);
  const ranOnThem = (all: TrialResult[]): TrialResult[] =>
    all.filter((one) => broken.has(one.case) && one.outcome !== "skipped");
  const [own, control] = [ranOnThem(results), ranOnThem(controlResults)];
  const isSure = tally(own).fail === own.length && tally(control).fail * 2 <= control.length;
  return isSure ? [...new Set(own.map((one) => one.case))] : [];
}

/** An arm's verdict, rates and cost. With trials missing it is `inconclusive`. */
export function assess(study: Study, arm: Arm, margin: number): Assessment {
  const evidence = standing(study, arm, margin);
  const results = priced(inOrder(study, study.results.get(arm.name) ?? []));
  const trials = evidence.candidate;
  const scored = trials.skipped > 0 ? 0 : trials.pass + trials.fail;
  const change = (figure: "cost" | "tokens" | "latencyMs"): Change =>
    perRunChange(figure, study.perRun, study.cases, results);
  const cost = change("cost");
  const verdict = brokenByScript(study, results, evidence).length > 0 ? "not-comparable" : decide(evidence);
  return {
    verdict: isComplete(study, arm, margin) ? verdict : "inconclusive",
    trials,
    stopped: trials.skipped > 0,
    control: evidence.control,
    uncontrolled: evidence.uncontrolled !== undefined,
    passRate: scored > 0 ? wilson({ n: scored, hits: trials.pass }) : null,
    passHatK: scored > 0 ? meanPassHatK(passesByCase(results)) : null,
    cost: { ...cost, delta: delta(cost), crossHarness: arm.crossHarness },
    tokens: change("tokens"),
    latencyMs: change("latencyMs"),
    results,
  };
}

/** Results by case and then by trial, so that nothing depends on which finished first. */
export function inOrder<T extends TrialResult>({ cases }: Study, results: T[]): T[] {
  const rank = new Map(cases.map(({ id }, index) => [id, index]));
  return [...results].sort((a, b) => (rank.get(a.case) ?? 0) - (rank.get(b.case) ?? 0) || a.trial - b.trial);
}

function passesByCase(results: TrialResult[]): Count[] {
  const scored = results.filter(({ outcome }) => outcome === "pass" || outcome === "fail");
  return [...groupBy(scored, (result) => result.case).values()].map((own) => ({
    n: own.length,
    hits: tally(own).pass,
  }));
}

/** An observation as a report shows it. */
export function plainResult({
  cache: _cache,
  liveSteps: _liveSteps,
  code: _code,
  ...result
}: Observation): TrialResult {
  return result;
}

function priced(results: Observation[]): TrialResult[] {
  const firsts = new Map<string, Observation>();
  return results.map((result) => {
    if (!result.price) return plainResult(result);
    const first = firsts.get(result.case) ?? result;
    firsts.set(result.case, first);
    return { ...plainResult(result), price: { ...result.price, cost: costAtFirstShare(result, first) } };
  });
}
