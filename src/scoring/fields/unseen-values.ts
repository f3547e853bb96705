import { groupBy } from "../../data/group-by.js";
import { canonicalJson, isRecord, type Json } from "../../data/json.js";
import type { Fields } from "./field.js";
import { withDefaults } from "./outcomes.js";
import { memberPlace, rootPlace, type Shape, stringKind } from "./place.js";
import { TOOL_CALLS } from "./tool-calls.js";
import type { Node } from "./walk.js";

/** What the recorded answers of a step never show. */
export interface UnseenValues {
  /** Such as `approve: false`. */
  values: string[];
  /** Nothing but free text varies in those answers, so that a model which always says the same would pass. */
  isConstant: boolean;
}

/** Stands for any free text, and for any list that has items. */
const SOME = { some: true };
/** Among fewer answers, most values are unseen and no verdict is proven anyway. */
const FEWEST = 5;

/** The values that a constant would never give and the recordings never ask for or, if other fields vary, the booleans. */
export function unseenValues(references: ({ reference: unknown } & Shape)[], fields?: Fields): UnseenValues {
  if (references.length < FEWEST) return { values: [], isConstant: false };
  const answers = references.map(({ reference, schema, tools }) =>
    withDefaults(reference, rootPlace({ schema, tools, fields })).flatMap(decisionsIn),
  );
  const signatures = answers.map((nodes) => [...new Set(nodes.map(keyOf))].sort().join());
  const isAlike = new Set(signatures).size === 1;
  const steady = [...groupBy(answers.flat(), ({ place }) => place.field).values()]
    .filter((nodes) => nodes.length * 2 >= answers.length && new Set(nodes.map(keyOf)).size === 1)
    .map(([node]) => node);
  // What all items of a list have in common, such as a file's name, is no decision of the answer's.
  const decides = ({ value, place }: Node): boolean =>
    typeof value === "boolean" || (isAlike && !place.field.includes("[]"));
  const values = steady.filter(decides).flatMap(otherThan);
  const isOneAnswer = new Set(references.map(({ reference }) => canonicalJson(reference))).size === 1;
  if (values.length === 0 && isOneAnswer) return { values: ["another answer"], isConstant: true };
  return { values, isConstant: isAlike && values.length > 0 };
}

/** A node as far as it is not free text. An object gives its members that are `null`, which a walk leaves out. */
function decisionsIn({ value, place }: Node): Node[] {
  if (place.rule?.kind === "text") return [{ value: SOME, place }];
  if (place.rule?.kind === "custom") return [{ value, place }];
  if (Array.isArray(value)) return [{ value: value.length > 0 ? SOME : [], place }];
  if (isRecord(value)) {
    const nulls = Object.keys(value).filter((key) => value[key] === null);
    const members = nulls.map((key) => ({ value: null, place: memberPlace(place, key, value) }));
    return members.filter((member) => member.place.rule?.kind !== "ignore");
  }
  return [{ value: typeof value === "string" && stringKind(value, place) === "text" ? SOME : value, place }];
}

function keyOf({ value, place }: Node): string {
  return canonicalJson([place.field, value]);
}

function otherThan({ value, place }: Node): string[] {
  if (value === SOME || place.field === TOOL_CALLS) return [];
  const allowed = place.schemas.flatMap((schema) => ("const" in schema ? [schema.const] : (schema.enum ?? [])));
  const named = (other: string): string => `${place.field || "the answer"}: ${other}`;
  if (typeof value === "boolean") return allowed.length === 1 ? [] : [named(`${!value}`)];
  if (Array.isArray(value)) return [named('"not empty"')];
  if (allowed.length === 0) return [named("another value")];
  return (allowed as Json[]).flatMap((other) => (other === value ? [] : named(JSON.stringify(other)))).slice(0, 1);
}
