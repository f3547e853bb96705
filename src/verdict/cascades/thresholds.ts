import type { Keep } from "../../cascade/policy.js";
import { groupBy } from "../../data/group-by.js";
import { sum } from "../../data/sum.js";
import { CHECKED } from "../checks.js";
import { type Asking, type Comparison, meanOf } from "../comparison.js";
import { evidenceUnder } from "../evidence.js";
import type { Cascading, Slot } from "../study.js";
import { asCompared, type Trial } from "../trial.js";
import { keepFor, type Way, widest } from "./ways.js";

/** One threshold: its gap over all inputs, and the share of the step's cost that it saves. */
export interface Point {
  gap: number;
  saving: number;
}

/** A rule's thresholds, from the most cautious, and the best of those that hold. */
export interface Sweep {
  points: Point[];
  chosen?: Point & { keep: Keep; bar: number };
}

/** The inputs that one threshold keeps, beyond those of the more cautious ones. */
interface Level {
  keep: Keep;
  slots: Slot[];
}

/** Under the rule `small`, answers are bought so many at a time, for as long as it holds. */
const BATCH = 15;

/**
 * Tests a way's thresholds from the most cautious, and stops at the first that fails, so their number costs no evidence.
 * A threshold holds if its gap is within `limit`, and the evidence that it is within the margin reaches `bar`.
 */
export function* sweep(
  way: Way,
  [first, ...others]: [Comparison, ...Comparison[]],
  slots: Slot[],
  { limit, bar: given, cascading }: { limit: number; bar: number; cascading: Cascading },
): Asking<Sweep> {
  const trialsOf = (slot: Slot): (Trial | undefined)[] => [first, ...others].map((one) => one.trial("candidate", slot));
  const gapsOf = (some: Slot[]): number[] =>
    first.inputGaps(
      "against",
      some.filter((slot) => trialsOf(slot)[0]?.signals),
    );
  const levels = levelsOf(slots, (slot) => keepFor(way, slot, trialsOf(slot), cascading), gapsOf);
  // Values have no order but that of their gaps, so each set of them is an option.
  const bar = given + (way.rule === "outcome" ? Math.log(Math.max(1, 2 ** levels.length - 2)) : 0);
  const holds = (gaps: number[]): boolean => {
    const all = [...gaps, ...Array<number>(slots.length - gaps.length).fill(0)];
    return meanOf(all) <= limit + 1e-9 && evidenceUnder(all, first.study.rules.margin) >= bar;
  };
  const recordedCost = (slot: Slot): number => (slot.case.recorded.cost ?? 0) * (slot.case.weight ?? 1);
  const cheapCost = (slot: Slot): number =>
    sum(trialsOf(slot).map((trial) => trial?.price?.cost ?? 0)) * (slot.case.weight ?? 1);

  const whole = sum(slots.map(recordedCost));
  const ordered = levels.flatMap((level) => level.slots);
  const found: Sweep = { points: [] };
  let saved = way.rule === "small" ? 0 : -sum(slots.map(cheapCost));
  let [count, best, isOpen] = [0, 0, true];
  let gaps: number[] = [];
  for (const [at, level] of levels.entries()) {
    if (!level.slots.every((slot) => trialsOf(slot)[0])) {
      const next = ordered.slice(count, count + Math.max(BATCH, level.slots.length));
      if (!isOpen || !(yield* first.ask("candidate", next))) break;
    }
    count += level.slots.length;
    const added = gapsOf(level.slots);
    gaps.push(...added);
    if (isOpen && (at === 0 || added.some((gap) => gap > 0))) {
      const kept = ordered.slice(0, count).filter((slot) => trialsOf(slot)[0]?.signals);
      for (const asked of controlRounds(first, kept)) {
        if (holds(gaps) || !(yield* first.ask("control", asked))) break;
        gaps = gapsOf(kept);
      }
      isOpen = holds(gaps) && !losesOutcome(first, kept);
    }
    isOpen &&= !level.slots.some((slot) => trialsOf(slot)[0]?.cutPrompt);
    saved += sum(level.slots.filter((slot) => trialsOf(slot)[0]?.signals).map(recordedCost));
    if (way.rule === "small") saved -= sum(level.slots.map(cheapCost));
    const point = { gap: sum(gaps) / slots.length, saving: saved / whole };
    found.points.push(point);
    // The margin is not spent on further inputs of which most fail.
    const worth = gaps.length - 2 * sum(gaps);
    if (!isOpen || worth <= best) continue;
    best = worth;
    found.chosen = { ...point, bar, keep: widest(level.keep, levels.slice(0, at)) };
  }
  return found;
}

function levelsOf(
  slots: Slot[],
  keepOf: (slot: Slot) => Keep | undefined,
  gapsOf: (some: Slot[]) => number[],
): Level[] {
  const kept = slots.flatMap((slot) => [keepOf(slot)].flatMap((keep) => (keep ? { keep, slot } : [])));
  const levels = [...groupBy(kept, ({ keep }) => JSON.stringify(keep)).values()].map((same) => ({
    keep: same[0].keep,
    slots: same.map(({ slot }) => slot),
  }));
  const riskOf = ({ keep, slots }: Level): number =>
    keep.rule === "confident" ? -keep.atLeast : keep.rule === "small" ? keep.atMost : meanOf(gapsOf(slots));
  return levels.map((level) => ({ ...level, risk: riskOf(level) })).sort((a, b) => a.risk - b.risk);
}

/** The control is the dear model. It is asked on a few failures first, and on more only if it strays too. */
function* controlRounds(comparison: Comparison, kept: Slot[]): Generator<Slot[]> {
  const strays = (some: Slot[]): number =>
    some.filter((slot) => asCompared(comparison.trial("control", slot))?.outcome === "fail").length;
  const open = kept.filter((slot) => {
    const trial = comparison.trial("candidate", slot);
    return trial?.outcome === "fail" || trial?.review?.wrongRecording;
  });
  yield open.slice(0, CHECKED.inputs);
  if (strays(open) > 0) yield open;
  if (strays(open) > open.length / 3) yield kept;
}

/**
 * Whether a threshold loses some recorded outcome more often than the cheap model ever gives it. The recorded model's
 * answers to the other inputs must not hide a model that always says the same.
 */
function losesOutcome(comparison: Comparison, kept: Slot[]): boolean {
  const given = comparison.trials("candidate").flatMap(({ outcomes = [] }) => outcomes);
  const lost = kept.flatMap((slot) => {
    const { outcome, outcomes = [], review } = comparison.trial("candidate", slot) ?? {};
    const isExcused =
      outcome !== "fail" || review?.wrongRecording || comparison.trial("control", slot)?.outcome === "fail";
    return isExcused ? [] : slot.case.outcomes.filter((one) => !outcomes.includes(one));
  });
  return [...groupBy(lost, String)].some(
    ([outcome, { length }]) => length > 1 && length > given.filter((one) => one === outcome).length,
  );
}
