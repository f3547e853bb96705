import { sum } from "../../data/sum.js";
import { changeOf, fitNoise, median } from "../fields/noise.js";
import type { Loosening } from "./loosening.js";
import { HASH, type Surveyed } from "./survey.js";

/** The largest of eight changes is exceeded one time in nine, so this many standard deviations are added to it, and more to fewer. */
const DEVIATIONS = 4;
const MARKS = ["-", "_", ".", "/", ":", "@"];

/** The tolerance that covers how a number's answers stray from their references, if that straying is noise. */
export function loosenNumber({ field, nodes, held, changes }: Surveyed): Loosening | undefined {
  const references = held.flatMap(({ reference }) => reference.get(field) ?? []).map(({ value }) => Number(value));
  // A number that is nearly always equal, such as the amounts of an invoice with one wrong line, has no noise.
  if (changes.length < Math.max(2, references.length / 4)) return undefined;
  const { power, sizes } = fitNoise(
    changes.map((one) => ({ reference: Number(one.reference), answer: Number(one.answer) })),
  );
  const mean = sum(sizes) / sizes.length;
  const deviation = Math.sqrt(sum(sizes.map((size) => (size - mean) ** 2)) / Math.max(1, sizes.length - 1));
  const cover = sizes.reduce((a, b) => Math.max(a, b)) + DEVIATIONS * Math.max(1, 8 / references.length) * deviation;

  // Where no value is 0 or has the other sign, 0 stands for no answer, and must not pass for a typical one.
  const signs = new Set(nodes.map(({ value }) => Math.sign(Number(value))));
  const toZero = signs.size > 1 ? Infinity : Math.abs(changeOf({ reference: median(references), answer: 0 }, power));
  const usual = (mean * changes.length) / references.length;
  if (usual > toZero / 2) return undefined;
  return {
    field,
    rule: "number",
    tolerance: roundedUp(Math.min(cover, 0.9 * toZero)),
    noise: { power, usual: roundedUp(usual) },
  };
}

/** Sets aside the value of an id that is new each time: no answer gives a reference's, and few give each other's. */
export function loosenId({ field, held }: Surveyed): Loosening | undefined {
  const valuesOf = (side: "reference" | "answer"): string[] =>
    held.flatMap((sample) => sample[side].get(field) ?? []).map(({ value }) => String(value).trim());
  const [references, answers] = [new Set(valuesOf("reference")), valuesOf("answer")];
  const isNew = !answers.some((value) => references.has(value)) && new Set(answers).size >= 0.75 * answers.length;
  if (answers.length < 3 || !isNew) return undefined;
  return { field, rule: "ignore", pattern: patternOf([...references, ...answers].filter(Boolean)) };
}

/** What some ids have in common: the punctuation that all of them hold, being a hash or not, and about their length. */
function patternOf(ids: string[]): string {
  const marks = MARKS.filter((mark) => ids.every((id) => id.includes(mark))).map((mark) => `(?=.*[${mark}])`);
  const alphabet = ["\\d", "[\\da-f-]"].find((one) => ids.every((id) => new RegExp(`^${one}+$`, "i").test(id)));
  const noHash = alphabet || ids.some((id) => HASH.test(id)) ? "" : "(?![\\da-f-]{16,}$)";
  const shortest = ids.reduce((least, { length }) => Math.min(least, length), 14);
  return `^${marks.join("")}${noHash}${alphabet ?? "\\S"}{${Math.ceil(shortest / 2)},}$`;
}

/** Up to two significant digits, float noise aside. */
function roundedUp(value: number): number {
  const unit = 10 ** (Math.floor(Math.log10(value)) - 1);
  return Number((Math.ceil(value / unit - 1e-6) * unit).toPrecision(2));
}
