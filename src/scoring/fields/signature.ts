import { isRecord, type Json } from "../../data/json.js";
import { itemPlace, listKind, memberPlace, normalText, type Place, stringKind } from "./place.js";

const LOOSE_RULES = ["text", "custom", "subset", "superset", "findings"];

/** Text that is the same for values that match. `strict-parts` blanks whatever can match without being equal. */
export function signature(value: Json, place: Place, extent: "whole" | "strict-parts"): string {
  const rule = place.rule?.kind;
  if (value === null || rule === "ignore") return "";
  const blank = extent === "strict-parts";
  if (blank && rule && LOOSE_RULES.includes(rule)) return "?";
  if (typeof value === "number") {
    if (blank && rule === "number") return "?";
    return String(Number.isInteger(value) || rule === "exact" ? value : Number(value.toPrecision(13)));
  }
  if (typeof value === "string") {
    const kind = stringKind(value, place);
    return blank && kind === "text" ? "?" : JSON.stringify(kind === "exact" ? value : normalText(value));
  }
  if (Array.isArray(value)) {
    const kind = listKind(value, value, place);
    if (blank && kind === "text") return "?";
    const items = value.map((item, index) => signature(item, itemPlace(place, index), extent));
    return `[${kind === "ordered" ? items : items.sort()}]`;
  }
  if (!isRecord(value)) return String(value);
  const members = Object.entries(value).flatMap(([key, item]) => {
    const text = signature(item, memberPlace(place, key, value), extent);
    return text ? [`${JSON.stringify(key)}:${text}`] : [];
  });
  return `{${members.sort()}}`;
}
