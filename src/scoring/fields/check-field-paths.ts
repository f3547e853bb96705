import { isRecord } from "../../data/json.js";
import type { Fields } from "./field.js";
import { isBelow, itemPlace, memberPlace, type Place, rootPlace, type Shape, tupleOf } from "./place.js";

const LIST_RULES = ["ordered", "subset", "superset", "findings"];
const RULES = ["exact", "number", "text", "ignore", "custom", ...LIST_RULES];

/** What was seen at each path. `unknown` is a null, or the inside of an empty list, which could hold anything. */
type Seen = Map<string, Set<"list" | "other" | "unknown">>;

/** Throws for an override that could never apply to any of `samples`. A path that matches only some is fine. */
export function checkFieldPaths(fields: Fields | undefined, samples: ({ reference: unknown } & Shape)[]): void {
  const rules = Object.entries(fields ?? {}).flatMap(([path, rule]) => (rule === undefined ? [] : [{ path, rule }]));
  if (rules.length === 0) return;
  const seen: Seen = new Map();
  const wanted = rules.map(({ path }) => path);
  for (const { reference } of samples) visitValue(reference, rootPlace({}), seen);
  for (const schema of new Set(samples.map(({ schema }) => schema)))
    visitSchema(rootPlace({ schema }), wanted, seen, 0);
  const allTools = new Map(samples.flatMap(({ tools = [] }) => tools.map((tool) => [tool.name, tool])));
  for (const tool of allTools.values()) visitSchema(rootPlace({ tools: [tool] }), wanted, seen, 0);

  for (const { path, rule } of rules) {
    const problem = (text: string): Error => new Error(`fields: ${JSON.stringify(path)} ${text}`);
    if (!isRecord(rule) || !RULES.includes(rule.kind)) {
      throw problem('has no rule. Call one, with the whole path as the key: { "refund.amount": field.ignore() }.');
    }
    const kinds = seen.get(path);
    if (!kinds && !isOutOfSight(path, seen)) {
      const near = nearest(path, [...seen.keys()]).map((known) => JSON.stringify(known));
      throw problem(`matches nothing in the answers or their schema. Nearest paths: ${near.join(", ")}.`);
    }
    if (LIST_RULES.includes(rule.kind) && kinds?.has("other") && !kinds.has("list")) {
      throw problem(`is not a list, so field.${rule.kind}() cannot apply. Put it on the path of a list.`);
    }
    const whole = rules.find((outer) => isBelow(path, outer.path) && ["text", "custom"].includes(outer.rule?.kind));
    if (whole) {
      throw problem(
        `is inside "${whole.path}", which field.${whole.rule.kind}() compares whole. Remove one of the two.`,
      );
    }
  }
}

function see(seen: Seen, path: string, kind: "list" | "other" | "unknown"): void {
  seen.set(path, (seen.get(path) ?? new Set<typeof kind>()).add(kind));
}

function visitValue(value: unknown, place: Place, seen: Seen): void {
  see(seen, place.field, Array.isArray(value) ? "list" : value === null || value === undefined ? "unknown" : "other");
  if (Array.isArray(value)) {
    const inside = itemPlace(place, 0);
    for (const item of value.length > 0 ? value : [null]) visitValue(item, inside, seen);
  } else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) visitValue(item, memberPlace(place, key), seen);
  }
}

/** A schema can be recursive, so past a few levels only the way to a wanted path is followed. */
function visitSchema(place: Place, wanted: string[], seen: Seen, depth: number): void {
  if (place.schemas.length === 0) return;
  const isList = place.schemas.some(
    (schema) => schema.items || tupleOf(schema) || [schema.type].flat().includes("array"),
  );
  const isDescribed = place.schemas.some((schema) => schema.type ?? schema.properties ?? schema.enum);
  see(seen, place.field, isList ? "list" : isDescribed ? "other" : "unknown");
  if (depth > 3 && !wanted.some((path) => isBelow(path, place.field))) return;
  const keys = new Set(
    place.schemas.flatMap(({ properties }) => (isRecord(properties) ? Object.keys(properties) : [])),
  );
  for (const key of keys) visitSchema(memberPlace(place, key), wanted, seen, depth + 1);
  const positions = Math.max(1, ...place.schemas.map((schema) => tupleOf(schema)?.length ?? 0));
  for (let at = 0; isList && at < positions; at++) visitSchema(itemPlace(place, at), wanted, seen, depth + 1);
}

function isOutOfSight(path: string, seen: Seen): boolean {
  return [...seen].some(([outer, kinds]) => kinds.size === 1 && kinds.has("unknown") && isBelow(path, outer));
}

/** The known paths that share the most letter pairs with `path`. */
function nearest(path: string, known: string[]): string[] {
  const pairsOf = (text: string): Set<string> =>
    new Set(Array.from(` ${text}`, (_, at) => ` ${text} `.toLowerCase().slice(at, at + 2)));
  const wanted = pairsOf(path);
  const likeness = (other: string): number => {
    const pairs = [...pairsOf(other)];
    return pairs.filter((pair) => wanted.has(pair)).length / (pairs.length + wanted.size);
  };
  return known
    .map((other) => ({ other, likeness: likeness(other) }))
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, 5)
    .map(({ other }) => other);
}
