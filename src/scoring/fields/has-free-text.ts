import { isRecord, type Json } from "../../data/json.js";
import { type FieldOptions, itemPlace, memberPlace, type Place, rootPlace, stringKind } from "./place.js";

/** Whether some answer to this reference could need a judge. */
export function hasFreeText(reference: unknown, options: FieldOptions = {}): boolean {
  return holdsText(reference as Json | undefined, rootPlace(options));
}

function holdsText(value: Json | undefined, place: Place): boolean {
  const rule = place.rule?.kind;
  if (value === null || value === undefined || rule === "ignore" || rule === "custom") return false;
  if (rule === "text") return true;
  if (typeof value === "string") return stringKind(value, place) === "text";
  if (isRecord(value))
    return Object.entries(value).some(([key, item]) => holdsText(item, memberPlace(place, key, value)));
  if (!Array.isArray(value)) return false;
  if (value.length > 0) return value.some((item, index) => holdsText(item, itemPlace(place, index)));
  // Against an empty list, an answer's list of free text goes to the judge.
  const inside = itemPlace(place, 0);
  const admitsText =
    inside.schemas.length === 0 ||
    inside.schemas.some((schema) => [schema.type].flat().includes("string") && !schema.enum && !("const" in schema));
  return (rule === undefined || rule === "number") && admitsText && holdsText("any text", inside);
}
