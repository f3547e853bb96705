import { isRecord, type Json } from "../../data/json.js";
import { itemPlace, memberPlace, type Place } from "./place.js";

/** A value in an answer, and where it is. */
export interface Node {
  value: Json;
  place: Place;
}

/** Every value that is compared, outermost first. What a rule compares whole is not entered, nor is a `closed` node. */
export function* walk(value: unknown, place: Place, closed?: (node: Node) => boolean): Generator<Node> {
  const rule = place.rule?.kind;
  if (value === null || value === undefined || rule === "ignore") return;
  const node = { value: value as Json, place };
  yield node;
  if (rule === "custom" || rule === "text" || closed?.(node)) return;
  if (Array.isArray(value)) {
    for (const [at, item] of value.entries()) yield* walk(item, itemPlace(place, at), closed);
  } else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) yield* walk(item, memberPlace(place, key, value), closed);
  }
}

/** A copy of `value` without its ignored fields, and with `change` applied to each string, number and boolean. */
export function visible(value: Json, place: Place, change: (leaf: Node) => Json = (leaf) => leaf.value): Json {
  if (Array.isArray(value)) return value.map((item, at) => visible(item, itemPlace(place, at), change));
  if (!isRecord(value)) return value === null ? null : change({ value, place });
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const inside = memberPlace(place, key, value);
      return inside.rule?.kind === "ignore" ? [] : [[key, visible(item, inside, change)]];
    }),
  );
}
