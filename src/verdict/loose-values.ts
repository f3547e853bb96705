import { groupBy } from "../data/group-by.js";
import { fitNoise, median, type NumberPair, unitOf } from "../scoring/fields/noise.js";
import type { LooseValue } from "../scoring/score.js";
import { type Asking, type Comparison, meanOf, type Role } from "./comparison.js";
import { type Decision, inconclusive } from "./decision.js";
import { evidence, SHOWN } from "./evidence.js";
import type { Slot } from "./study.js";
import { faultIn, gravest, LIKELY, separateSlots, unlessUnasked } from "./suspicion.js";

/** By how much a candidate's offset and its mean error may exceed the control's, as shares of the control's mean error. */
const ALLOWED = { offset: 0.8, error: 0.25 };
/** The same, before the control is asked. Its first round gives its mean error only roughly. */
const UNASKED = { offset: 0.5, error: 0.15 };
/** An error counts for at most this many times the mean one. The tolerance has already failed the wild ones. */
const WILD = 3;
/** Each answer is also held against the references of so many other inputs. */
const OTHERS = 8;

type LooseNumber = Extract<LooseValue, NumberPair>;

/** The mean of an answer's changes, with their signs and without. */
type Strays = Record<"offset" | "error", number>;

/** The values of one field in one trial. */
interface FieldValues<Value = LooseNumber> {
  slot: Slot;
  values: [Value, ...Value[]];
}

/**
 * A tolerance that passes a noisy control may pass a constant too, or another input's answer. So the loosened fields
 * are also weighed over all the answers together, where those two stand-ins fail.
 */
export function* checkLooseValues(comparison: Comparison): Asking<Decision | undefined> {
  const slots = separateSlots(comparison);
  const ids = [...rowsOf(comparison, "candidate", slots, (value): value is LooseValue => !isNumber(value))];
  const numbers = [...rowsOf(comparison, "candidate", slots, isNumber)];
  const found = [
    ...ids.map(([field, rows]) => repeatedId(field, rows)),
    ...numbers.map(([field, rows]) => flatNumber(field, rows)),
  ];
  for (const [field, rows] of numbers)
    if (gravest(found)?.verdict !== "not-comparable") found.push(yield* strayNumber(comparison, field, rows));
  const isBlind = numbers.every(([, rows]) => rows[0].values[0].isAlone && leadOverOthers(rows) < LIKELY);
  return (
    gravest(found) ?? (isBlind && numbers[0] ? inconclusive({ kind: "cannot-tell", field: numbers[0][0] }) : undefined)
  );
}

function rowsOf<Value extends LooseValue>(
  comparison: Comparison,
  role: Role,
  slots: Slot[],
  isOfKind: (value: LooseValue) => value is Value,
): Map<string, [FieldValues<Value>, ...FieldValues<Value>[]]> {
  const rows = slots.flatMap((slot) => {
    const values = comparison.trial(role, slot)?.loose?.filter(isOfKind) ?? [];
    return [...groupBy(values, ({ field }) => field).values()].map((values) => ({ slot, values }));
  });
  return groupBy(rows, ({ values }) => values[0].field);
}

function isNumber(value: LooseValue): value is LooseNumber {
  return "usual" in value;
}

/** The recorded ids never repeat, so one that the candidate gives to most inputs is a placeholder. */
function repeatedId(field: string, rows: FieldValues<LooseValue>[]): Decision | undefined {
  const inputs = [...groupBy(rows, ({ slot }) => slot.case.input).values()].map(([{ values }]) => values[0]);
  const distinct = (side: "reference" | "answer"): number => new Set(inputs.map((one) => one[side])).size;
  if (distinct("answer") * 2 > distinct("reference")) return undefined;
  return { verdict: "not-comparable", cause: { kind: "loose-value", field, fault: "constant" } };
}

/** Answers that vary less than half as much as their references are nearer to a constant than to those. */
function flatNumber(field: string, rows: FieldValues[]): Decision | undefined {
  const spreads = (side: keyof NumberPair): number[] => {
    const middle = median(rows.flatMap(({ values }) => values.map((one) => one[side])));
    return rows.map(({ values }) => meanOf(values.map((one) => Math.abs(one[side] - middle))));
  };
  const [recorded, given] = [spreads("reference"), spreads("answer")];
  const spread = meanOf(recorded);
  if (meanOf(given) * 2 >= spread) return undefined;
  const gaps = recorded.map((one, at) => clamped((one - (given[at] ?? 0)) / spread));
  return faultIn(gaps, { kind: "loose-value", field, fault: "constant" });
}

/** Compares the two sides' errors. The control is asked only if its usual change does not excuse the candidate's. */
function* strayNumber(comparison: Comparison, field: string, rows: FieldValues[]): Asking<Decision | undefined> {
  const share = scaleOf(rows);
  const measure = ({ values }: FieldValues): Strays => {
    const changes = values.map((one) => share(one.answer - one.reference, one));
    return { offset: meanOf(changes), error: meanOf(changes.map(Math.abs)) };
  };
  const usual = ({ values }: FieldValues): Strays => ({
    offset: 0,
    error: meanOf(values.map((one) => share(one.usual, one))),
  });
  const noisier = { kind: "loose-value", field, fault: "noisier" } as const;
  const faultBeside = (control: (row: FieldValues) => Strays, allowed: Strays): Decision | undefined => {
    const gapsIn = (key: keyof Strays): number[] => rows.map((row) => measure(row)[key] - control(row)[key]);
    const [offset, error] = [meanOf(gapsIn("offset")), meanOf(rows.map((row) => control(row).error))];
    const leaning = gapsIn("offset").map((one) => one * Math.sign(offset));
    return gravest([
      Math.abs(offset) > allowed.offset * error
        ? faultIn(leaning, { ...noisier, fault: offset > 0 ? "high" : "low" }, 2)
        : undefined,
      meanOf(gapsIn("error")) > allowed.error * error ? faultIn(gapsIn("error"), noisier) : undefined,
    ]);
  };
  const mayBeStandIn =
    leadOverOthers(rows) < SHOWN && meanOf(rows.map((row) => measure(row).error - usual(row).error)) > 0;
  if (!faultBeside(usual, UNASKED) && !mayBeStandIn) return undefined;

  const slots = rows.map(({ slot }) => slot);
  yield* comparison.ask("control", slots);
  const theirs: FieldValues[] = rowsOf(comparison, "control", slots, isNumber).get(field) ?? [];
  const measured = new Map(theirs.map((row) => [row.slot, measure(row)]));
  const fault = faultBeside((row) => measured.get(row.slot) ?? usual(row), ALLOWED);
  // Where the control tells the inputs apart and the candidate does not, it is no better than another input's answer.
  const isStandIn = leadOverOthers(rows) < LIKELY && theirs.length === rows.length && leadOverOthers(theirs) >= SHOWN;
  return unlessUnasked(comparison, fault) ?? (isStandIn ? inconclusive(noisier) : undefined);
}

/** The evidence that answers are nearer to their own references than to those of other inputs, if there are others. */
function leadOverOthers(rows: FieldValues[]): number {
  const share = scaleOf(rows);
  const error = (pair: NumberPair): number => share(Math.abs(pair.answer - pair.reference), pair);
  const gaps = rows.flatMap(({ slot, values: [own] }, at) => {
    const others = [...rows.slice(at), ...rows.slice(0, at)].filter((row) => row.slot.case.input !== slot.case.input);
    const errors = others.slice(0, OTHERS).map(({ values }) => error({ ...own, reference: values[0].reference }));
    return errors.length > 0 ? meanOf(errors) - error(own) : [];
  });
  return gaps.length > 0 ? evidence(gaps, 1) : Infinity;
}

/** Puts a distance at a pair of numbers on a scale from -1 to 1, alike for a field's small values and its large ones. */
function scaleOf(rows: FieldValues[]): (distance: number, pair: NumberPair) => number {
  const { power, sizes } = fitNoise(rows.flatMap(({ values }) => values));
  const wild = WILD * meanOf(sizes) || 1;
  return (distance, pair) => clamped(distance / unitOf(pair, power) / wild);
}

function clamped(value: number): number {
  return Math.max(-1, Math.min(1, value));
}
