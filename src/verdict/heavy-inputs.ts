import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { admitted, CHECKED } from "./checks.js";
import { type Asking, type Comparison, inputsOf, meanOf, type Reading } from "./comparison.js";
import { type Decision, inconclusive } from "./decision.js";
import { evidence, fewestInputs, SHOWN } from "./evidence.js";
import { type Case, distinctSlots, type Slot, type Study, slotsOf } from "./study.js";

/** A request or a run is heavy if it holds this many times the average, and a share that could use up this much of the margin. */
const HEAVY = { times: 3, ofMargin: 1 / 4 };

/** Some inputs that are heavy together, and their share of the calls or of the cost. */
interface Load {
  cases: Case[];
  share: number;
}

/**
 * Tries the requests and runs that hold much of a step's calls or cost, as often as a sample of its calls would have,
 * and holds the gap against the margin once more, weighted by calls.
 */
export function* checkHeavyInputs(comparison: Comparison): Asking<Decision | undefined> {
  const { study } = comparison;
  const { margin, trials } = study.rules;
  const [byCalls, byCost] = [loadsOf(study, callsOf), loadsOf(study, costOf)];
  const draws = ({ share }: Load): number => Math.ceil(share * fewestInputs(margin));
  const drawn = [...byCalls, ...byCost].flatMap((load) => load.cases.slice(0, draws(load)));
  const usable = new Set(yield* admitted(comparison, [...new Set(drawn)]));
  const slotsFor = (load: Load, most: number): Slot[] => {
    const cases = load.cases.slice(0, draws(load)).filter((one) => usable.has(one));
    const each = Math.round(draws(load) / sum(cases.map(({ calls = 1 }) => calls)));
    return slotsOf(cases, trials ?? Math.max(each, most));
  };

  const heavy = new Set(byCalls.flatMap(({ cases }) => cases));
  let weighed = comparison.sample;
  for (const fewest of [1, CHECKED.trials]) {
    const slots = byCalls.flatMap((load) => slotsFor(load, fewest));
    const all = [...slots, ...slotsOf([...usable], 1)];
    const obstacle = (yield* comparison.ask("candidate", all)) ? undefined : comparison.obstacles.candidate;
    if (obstacle) return inconclusive(obstacle);
    comparison.heavy = distinctSlots(all).filter((slot) => comparison.trial("candidate", slot));
    weighed = distinctSlots([...comparison.sample, ...slots]).filter((slot) => comparison.trial("candidate", slot));
    const gap = (reading: Reading): number => weightedGap(comparison, weighed, heavy, reading);
    // Where every input counts the same, the mean has been weighed already.
    if (gap("against") <= Math.max(margin, meanOf(comparison.inputGaps("against"))) + 1e-9) return undefined;
    const failed = weighed.filter((slot) => comparison.trial("candidate", slot)?.outcome === "fail");
    yield* comparison.ask("control", distinctSlots([...failed, ...slots]));
    if (gap("against") <= margin) return undefined;
    const onHeavy = weighed.filter((slot) => heavy.has(slot.case));
    if (gap("for") > margin && evidence(comparison.trialGaps("for", onHeavy), 1) >= SHOWN)
      return { verdict: "not-comparable", cause: causeOf(comparison, weighed, heavy) };
  }
  return inconclusive(causeOf(comparison, weighed, heavy));
}

function causeOf(comparison: Comparison, slots: Slot[], heavy: Set<Case>): NonNullable<Decision["cause"]> {
  const failed = inputsOf(slots).filter((own) => meanOf(comparison.trialGaps("against", own)) > 0);
  const weights = weightsOf(comparison.study, slots, heavy);
  const cases = failed.map(([slot]) => slot.case).sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0));
  const gap = weightedGap(comparison, slots, heavy, "against");
  return { kind: "heavy-inputs", cases: cases.map(({ id }) => id), gap };
}

function weightedGap(comparison: Comparison, slots: Slot[], heavy: Set<Case>, reading: Reading): number {
  const weights = weightsOf(comparison.study, slots, heavy);
  const gaps = comparison.inputGaps(reading, slots);
  const own = inputsOf(slots).map(([slot]) => weights.get(slot.case) ?? 0);
  return sum(own.map((weight, at) => weight * (gaps[at] ?? 0))) / (sum(own) || 1);
}

/**
 * How many calls each tried input stands for. The tried inputs of a run stand for its untried ones, and the light
 * inputs that were tried stand for the runs that were not.
 */
function weightsOf({ cases }: Study, slots: Slot[], heavy: Set<Case>): Map<Case, number> {
  const tried = new Set(slots.map((slot) => slot.case));
  const weights = new Map<Case, number>();
  for (const stratum of groupBy(cases, (one) => heavy.has(one)).values()) {
    const runs = [...groupBy(stratum, ({ baseline }) => baseline).values()].filter((run) =>
      run.some((one) => tried.has(one)),
    );
    const scale = sum(stratum.map(callsOf)) / sum(runs.flat().map(callsOf));
    for (const run of runs) {
      const own = run.filter((one) => tried.has(one));
      const perCall = (scale * sum(run.map(callsOf))) / sum(own.map(callsOf));
      for (const one of own) weights.set(one, callsOf(one) * perCall);
    }
  }
  return weights;
}

/** The heavy requests, and then the heavy runs among what is left. */
function loadsOf({ cases, rules }: Study, sizeOf: (one: Case) => number): Load[] {
  const total = sum(cases.map(sizeOf));
  const heavyAmong = (groups: Case[][]): Load[] => {
    const loads = groups.map((own) => ({ cases: own, share: sum(own.map(sizeOf)) / total }));
    const all = sum(loads.map(({ share }) => share));
    const isHeavy = ({ share }: Load): boolean =>
      share >= rules.margin * HEAVY.ofMargin && share * (loads.length - 1) > HEAVY.times * (all - share);
    return loads.filter(isHeavy);
  };
  const requests = heavyAmong(cases.map((one) => [one]));
  const rest = cases.filter((one) => !requests.some((load) => load.cases[0] === one));
  return [...requests, ...heavyAmong([...groupBy(rest, ({ baseline }) => baseline).values()])];
}

function callsOf({ weight = 1, calls = 1 }: Case): number {
  return weight * calls;
}

function costOf({ weight = 1, recorded }: Case): number {
  return weight * (recorded.cost ?? 0);
}
