import { canonicalJson, isRecord, type Json, own } from "../data/json.js";

/** Gives the known answer to an input, or some of its fields, or `undefined` if none is known. */
// biome-ignore lint/suspicious/noExplicitAny: only the user knows the workflow's arguments.
export type Expected = (input: { prompt: string; args: any }) => unknown;

/** A known answer, with the fields that it does not name taken from `answer`, so that only the named ones can differ. */
export function filledIn(known: Json, answer: Json | undefined): Json {
  if (Array.isArray(known) && Array.isArray(answer)) {
    const left = [...answer];
    const fitting = known.map((item) => {
      const at = left.findIndex((one) => canonicalJson(filledIn(item, one)) === canonicalJson(one));
      return at < 0 ? undefined : left.splice(at, 1)[0];
    });
    return known.map((item, at) => filledIn(item, fitting[at] === undefined ? left.shift() : fitting[at]));
  }
  if (!isRecord(known) || !isRecord(answer)) return known;
  const named = Object.entries(known).map(([key, value]) => [key, filledIn(value, own(answer, key))]);
  return { ...answer, ...Object.fromEntries(named) };
}
