import type { Difference } from "../score.js";
import { type FieldOptions, isLabel, rootPlace } from "./place.js";
import { walk } from "./walk.js";

/** The differences between two answers, with `isEnum` on those that are from one member of an enum to another. */
export function markEnums(differences: Difference[], answers: unknown[], options: FieldOptions): Difference[] {
  const nodes = answers.flatMap((answer) => [...walk(answer, rootPlace(options))]);
  const members = nodes.filter(({ value, place }) => typeof value !== "boolean" && isLabel(value, place));
  const named = new Set(members.map(({ value, place }) => JSON.stringify([place.field, value])));
  return differences.map((one) => {
    const isEnum = [one.reference, one.answer].every((value) => named.has(JSON.stringify([one.field, value])));
    return one.kind === "changed" && isEnum ? { ...one, isEnum } : one;
  });
}
