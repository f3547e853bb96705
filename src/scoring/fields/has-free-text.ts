import { isRecord } from "../../data/json.js";
import { type FieldOptions, optionalMembers, rootPlace, stringKind } from "./place.js";
import { type Node, walk } from "./walk.js";

/** Whether the reference holds free text or findings, so that its step cannot be decided without a judge. */
export function hasFreeText(reference: unknown, options: FieldOptions = {}): boolean {
  return [...walk(reference, rootPlace(options))].some((node) => isFreeText(node) || isFindings(node));
}

/** Whether some answer to this reference could go to the judge, if only for a word's case or an optional property. */
export function mayNeedJudge(reference: unknown, options: FieldOptions = {}): boolean {
  return [...walk(reference, rootPlace(options))].some((node) => {
    const { value, place } = node;
    if (isFreeText(node) || isFindings(node)) return true;
    if (place.rule?.kind === "custom") return false;
    if (typeof value === "string") return stringKind(value, place) === "token";
    return isRecord(value) && optionalMembers(place, value).some((member) => member.place.rule?.kind !== "ignore");
  });
}

/** Whether only a judge can weigh another value against this one. */
export function isFreeText({ value, place }: Node): boolean {
  if (place.rule?.kind === "text") return !Array.isArray(value) || value.length > 0;
  return typeof value === "string" && place.rule?.kind !== "custom" && stringKind(value, place) === "text";
}

/** Whether this is a list under `field.findings()` that has items to pair. */
export function isFindings({ value, place }: Node): boolean {
  return place.rule?.kind === "findings" && Array.isArray(value) && value.length > 0;
}
