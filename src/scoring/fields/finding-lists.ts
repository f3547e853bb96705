import { groupBy } from "../../data/group-by.js";
import type { Json } from "../../data/json.js";
import type { FindingLists, ItemPair } from "./comparison.js";
import { itemPlace, type Place } from "./place.js";
import { signature } from "./signature.js";

/** Two lists of findings, with the items that are identical already paired. */
export function findingLists(reference: Json[], answer: Json[], place: Place): FindingLists {
  const inside = itemPlace(place, 0);
  const keyOf = (item: Json = null): string => signature(item, inside, "whole");
  const waiting = groupBy(answer.keys(), (at) => keyOf(answer[at]));
  const twins: ItemPair[] = [];
  const unmatched: number[] = [];
  for (const [at, item] of reference.entries()) {
    const twin = waiting.get(keyOf(item))?.shift();
    if (twin === undefined) unmatched.push(at);
    else twins.push({ reference: at, answer: twin });
  }
  const rest = { reference: unmatched, answer: [...waiting.values()].flat().sort((a, b) => a - b) };
  return { place, reference, answer, twins, rest };
}

/** Whether both sides have items left that a judge could pair. */
export function needsPairing({ rest }: FindingLists): boolean {
  return rest.reference.length > 0 && rest.answer.length > 0;
}

/** The items that a judge is shown. The shorter list is shown whole, since an identical item may be part of a split one. */
export function itemsToPair(list: FindingLists): FindingLists["rest"] {
  const { reference, answer, rest } = list;
  if (reference.length < answer.length) return { ...rest, reference: [...reference.keys()] };
  return answer.length < reference.length ? { ...rest, answer: [...answer.keys()] } : rest;
}

/** Which share scores a list of findings. */
export function measureOf({ rule }: Place): "f1" | "recall" | "precision" {
  return (rule?.kind === "findings" && rule.score) || "f1";
}
