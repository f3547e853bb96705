// What the four rules read from a request and its answer. A study and production both decide by these functions.
import * as z from "zod";
import { canonicalJson, isRecord, type Json, own } from "../data/json.js";
import { jsonShape } from "../data/shape.js";
import { sum } from "../data/sum.js";
import type { TokenLogprob } from "../model/conversation.js";
import type { Request } from "../model/request.js";
import { compareCase } from "../scoring/fields/compare-fields.js";
import { isFreeText } from "../scoring/fields/has-free-text.js";
import { type FieldOptions, isLabel, rootPlace } from "../scoring/fields/place.js";
import { toolCallsOf } from "../scoring/fields/tool-calls.js";
import { walk } from "../scoring/fields/walk.js";
import type { Keep } from "./policy.js";

/** What an answer that did not break shows of itself. */
export const signalsSchema = z.object({
  /** The log-probability of its least likely deciding token. It is `null` if the model was asked and gave none. */
  confidence: z.number().nullable().optional(),
  /** By field, its booleans, enums and empty lists. */
  labels: z.record(z.string(), jsonShape).optional(),
  /** The other models that are known to have given the same answer. */
  agrees: z.array(z.string()).optional(),
});
export type Signals = z.infer<typeof signalsSchema>;

/** Whether a request of this size goes to the cheap model at all. */
export function isAsked(keep: Keep, size: number): boolean {
  return keep.rule !== "small" || size <= keep.atMost;
}

/** Whether the cheap model's answer is kept. */
export function keeps(keep: Keep, { confidence, labels = {} }: Signals, isAgreed: boolean): boolean {
  if (keep.rule === "confident") return typeof confidence === "number" && confidence >= keep.atLeast;
  if (keep.rule === "outcome") return keep.values.map(canonicalJson).includes(canonicalJson(own(labels, keep.field)));
  return keep.rule === "small" || isAgreed;
}

/** The characters of a request's instructions and of what its user says, which stay the same through a tool loop. */
export function sizeOf({ prompt, options: { instructions = "", messages } }: Request): number {
  const parts = messages?.flatMap(({ role, content }) => (role === "user" ? content : []));
  const texts = parts?.map((part) => (part.type === "text" ? part.text : "")) ?? [prompt];
  return sum([instructions, ...texts].map(({ length }) => length));
}

/** The signals of an answer. It has no `confidence` unless its `tokens` were asked for. */
export function signalsOf(answer: Json, tokens: TokenLogprob[] | undefined, shape: FieldOptions): Signals {
  const labels = [...walk(answer, rootPlace(shape))].filter(
    ({ value, place }) => !place.field.includes("[]") && (isLabel(value, place) || canonicalJson(value) === "[]"),
  );
  return {
    confidence: tokens && confidenceOf(answer, tokens, shape),
    labels: Object.fromEntries(labels.map(({ value, place }) => [place.field, value])),
  };
}

/** Whether two answers are the same by the field comparison. Prose beside an answer's fields may differ. */
export function agree(a: Json, b: Json, shape: FieldOptions): boolean {
  const allowed = isRecord(a) && !toolCallsOf(a) ? ["pass", "needs-judge"] : ["pass"];
  return [compareCase(a, b, shape), compareCase(b, a, shape)].every(({ outcome }) => allowed.includes(outcome));
}

/** JSON with its keys, braces and closing quotes blanked out. A schema forces those, however unlikely a model finds them. */
function valuesIn(json: string): string {
  return json.replace(/("(?:[^"\\]|\\.)*)"(\s*:)?|[{}]/g, (whole, opened = "", colon) =>
    (colon ? "" : opened).padEnd(whole.length),
  );
}

/** A model is always unsure how to word a sentence, so the tokens of prose and of ignored fields decide nothing. */
function confidenceOf(answer: Json, tokens: TokenLogprob[], { fields = {}, ...shape }: FieldOptions): number | null {
  const rules = Object.entries(fields).map(([path, rule]) => [path, rule?.kind === "ignore" ? { kind: "text" } : rule]);
  const text = tokens.map(({ token }) => token).join("");
  const prose = [...walk(answer, rootPlace({ ...shape, fields: Object.fromEntries(rules) }))]
    .filter((node) => node.place.field !== "" && isFreeText(node))
    .map(({ value }) => JSON.stringify(value))
    .map((written) => ({ from: text.indexOf(written), to: text.indexOf(written) + written.length }))
    .filter(({ from }) => from >= 0);
  const values = typeof answer === "string" ? text : valuesIn(text);
  let least: number | null = null;
  let at = 0;
  for (const { token, logprob } of tokens) {
    const isProse = prose.some(({ from, to }) => at < to && at + token.length > from);
    if (!isProse && values.slice(at, at + token.length).trim() !== "") least = Math.min(least ?? 0, logprob);
    at += token.length;
  }
  return least;
}
