import type { Json } from "../../data/json.js";
import type { Fields } from "../fields/field.js";
import { isBelow } from "../fields/place.js";
import type { Difference } from "../score.js";
import { loosenId, loosenNumber } from "./loosen-value.js";
import { type Loosening, toFields } from "./loosening.js";
import {
  type Compared,
  isAtOrBelow,
  isChangeOf,
  isTextList,
  leavesNothing,
  lengthOf,
  type Sample,
  type Surveyed,
  survey,
} from "./survey.js";

/** How a step is compared, given what its control showed. */
export interface Loosened {
  /** Whether the control fails the strict comparison on most of its inputs. */
  openEnded: boolean;
  /** The user's overrides and the loosened ones. */
  fields: Fields;
  loosened: Loosening[];
}

/** In a list of this many texts or fewer, one wrong item costs more than any usual margin. */
const SHORT_LIST = 5;

/** Loosens the fields on which the control's answers vary, if it fails the strict comparison on most of them. */
export function loosen(samples: Sample[], fields?: Fields): Loosened {
  const { compared, found } = survey(samples, fields);
  const lists = found.filter(({ kind }) => kind === "findings");
  const fails = (sample: Compared): boolean =>
    sample.differences.length > 0 || lists.some((list) => listDiffers(list, sample));
  // An input with no findings on either side shows nothing about how findings vary.
  const openEnded =
    isMost(compared, fails) || lists.some((list) => isMost(list.held, (sample) => listDiffers(list, sample)));
  if (!openEnded) {
    const resplit = outermost(lists.filter((list) => isOftenResplit(list, found)));
    const loosened = [...resplit.map(asFindings), ...counts(found, resplit)];
    return { openEnded, fields: toFields(loosened, fields), loosened };
  }

  const values = found.flatMap((one) => loosenValue(one) ?? []);
  const varying = lists.filter((list) => varies(list, (sample) => listDiffers(list, sample)));
  const open = varying.filter((list) => {
    const inner = varying.filter(({ field }) => isBelow(field, list.field)).map(asFindings);
    const narrowed = survey(samples, toFields([...keepingOne(values, found), ...inner], fields));
    return !isTable(narrowed.found.find(({ field }) => field === list.field) ?? list, found, inner.length > 0);
  });
  const paired = outermost(open);

  const following = counts(found, paired);
  const isSettled = ({ field }: Loosening): boolean =>
    paired.some((list) => isBelow(field, list.field)) || following.some((count) => count.field === field);
  const rest = values.filter((one) => !isSettled(one));
  const loosened = [...paired.map(asFindings), ...following, ...keepingOne(rest, found)];
  return { openEnded, fields: toFields(loosened, fields), loosened };
}

/** Whether an answer fails the strict comparison only on fields that `loosen` might loosen. It asks no judge. */
export function canLoosen(sample: Sample, fields?: Fields): boolean {
  const { compared, found } = survey([sample], fields);
  const [one] = compared as [Compared];
  const lists = found.filter(({ kind }) => kind === "findings");
  const values = found.filter(
    ({ kind, field }) => kind === "number" || (kind === "id" && !leavesNothing([field], found)),
  );
  const isLoose = one.differences.every(
    (difference) =>
      lists.some(({ field }) => isAtOrBelow(difference.field, field)) ||
      values.some(({ field }) => isChangeOf(field, difference)),
  );
  return isLoose && (one.differences.length > 0 || lists.some((list) => listDiffers(list, one)));
}

/** The loosening that scores a list by its pairing, in the way that the user's `superset` or `subset` asks. */
function asFindings({ field, nodes }: Surveyed): Loosening {
  const rule = nodes[0]?.place.rule?.kind;
  return { field, rule: "findings", ...(rule && { score: rule === "superset" ? "recall" : "precision" }) };
}

function loosenValue(one: Surveyed): Loosening | undefined {
  const { field, kind } = one;
  if (!varies(one, ({ differences }) => differences.some((difference) => isChangeOf(field, difference))))
    return undefined;
  if (kind === "number") return loosenNumber(one);
  return kind === "id" ? loosenId(one) : undefined;
}

/** `values` without the ids that are all there is to compare, and with the numbers marked that are. */
function keepingOne(values: Loosening[], found: Surveyed[]): Loosening[] {
  const isAllThereIs = ({ field }: Loosening, aside: Loosening[]): boolean =>
    leavesNothing(
      [field],
      found.filter((at) => at.field === field || !aside.some((one) => one.field === at.field)),
    );
  const ids = values.filter(({ rule }) => rule === "ignore");
  return values.flatMap((one) => {
    if (!one.noise) return isAllThereIs(one, ids) ? [] : one;
    return isAllThereIs(one, values) ? { ...one, noise: { ...one.noise, isAlone: true } } : one;
  });
}

function listDiffers(list: Surveyed, sample: Compared): boolean {
  if (sample.differences.some(({ field }) => isAtOrBelow(field, list.field))) return true;
  return isTextList(list) && !isFixedLength(list) && sample.reworded.some((field) => isAtOrBelow(field, list.field));
}

/** Whether a long list always has as many items as its reference. Such texts are reworded lines, not findings. */
function isFixedLength({ field, held }: Surveyed): boolean {
  const lengths = (sample: Compared, side: "reference" | "answer"): number[] =>
    (sample[side].get(field) ?? []).map(({ value }) => lengthOf(value) ?? 0);
  return (
    held.length > 1 &&
    held.every((sample) => String(lengths(sample, "reference")) === String(lengths(sample, "answer"))) &&
    held.some((sample) => lengths(sample, "reference").some((length) => length > SHORT_LIST))
  );
}

/**
 * Whether the control reproduces a list's items, once what is inside them is loosened. Such a list is not paired:
 * that would forgive one wrong amount in a long invoice, and look into no list inside an item.
 */
function isTable(list: Surveyed, found: Surveyed[], holdsFindings: boolean): boolean {
  const differs = (sample: Compared): boolean => listDiffers(list, sample);
  if (holdsFindings || holdsAmounts(list, found)) return !isMost(list.held, differs);
  const isReworded = (sample: Compared): boolean => sample.reworded.some((field) => isBelow(field, list.field));
  return !varies(list, differs) && !varies(list, isReworded);
}

function holdsAmounts(list: Surveyed, found: Surveyed[]): boolean {
  const isAmount = ({ field, kind, nodes, changes }: Surveyed): boolean =>
    kind === "number" &&
    isBelow(field, list.field) &&
    (changes.length * 20 < nodes.length || nodes.some(({ value }) => isDecimalAmount(value)));
  return found.some(isAmount);
}

/** Whether the control often gives another number of findings, although it mostly reproduces them. */
function isOftenResplit(list: Surveyed, found: Surveyed[]): boolean {
  const isItem = ({ field, kind }: Difference): boolean => field === `${list.field}[]` && kind !== "changed";
  const isResplit = ({ differences }: Compared): boolean => differences.some(isItem);
  const count = list.held.filter(isResplit).length;
  const hasDecimals = found.some(
    ({ field, nodes }) => isBelow(field, list.field) && nodes.some(({ value }) => isDecimalAmount(value)),
  );
  return (varies(list, isResplit) || (count >= 3 && count * 5 >= list.held.length)) && !hasDecimals;
}

function isDecimalAmount(value: Json): boolean {
  return typeof value === "number" && value > 1 && !Number.isInteger(value);
}

function outermost(lists: Surveyed[]): Surveyed[] {
  return lists.filter((list) => !lists.some((outer) => isBelow(list.field, outer.field)));
}

/** Sets aside each number that is, on both sides of every sample, the length of a list of findings. */
function counts(found: Surveyed[], paired: Surveyed[]): Loosening[] {
  const lists = [...paired, ...found.filter(({ nodes }) => nodes[0]?.place.rule?.kind === "findings")];
  const follows = (count: Surveyed, list: Surveyed): boolean =>
    count.held.every((sample) =>
      [sample.reference, sample.answer].every(
        (side) => side.get(count.field)?.[0]?.value === lengthOf(side.get(list.field)?.[0]?.value),
      ),
    );
  return found
    .filter(({ kind, field, changes }) => kind === "number" && !field.includes("[]") && changes.length > 0)
    .filter((count) => count.held.length > 1 && lists.some((list) => follows(count, list)))
    .map(({ field }) => ({ field, rule: "ignore" }));
}

function isMost(samples: Compared[], test: (sample: Compared) => boolean): boolean {
  const count = samples.filter(test).length;
  return count >= 2 && count * 2 > samples.length;
}

/** One or two slips in eight answers are the control's mistakes, and must not excuse a candidate's. */
function varies({ held }: Surveyed, test: (sample: Compared) => boolean): boolean {
  const count = held.filter(test).length;
  return count >= 2 && count * 3 >= held.length;
}
