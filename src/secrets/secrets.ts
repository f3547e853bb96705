import { mapStrings, sha256 } from "../data/json.js";
import { cardNumbersIn } from "./card-numbers.js";
import { replacerOf } from "./replace-many.js";
import { type WrittenSecret, writtenSecrets } from "./written-secrets.js";

const SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET)$|PASSWORD$/i;
const SHORTEST_SECRET = 12;
const MARK = /\[redacted:[\da-f]{8}\]/g;
const SECRET_SHAPES = new RegExp(
  [
    /\bsk-(?=[\w-]{0,512}\d)[\w-]{20,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}/,
    /\b(?:npm_|hf_|[sr]k_live_)[A-Za-z\d]{20,}/,
    /\bxox[abprs]-[\w-]{10,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /\bAIza[\w-]{35}/,
    /\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/,
    /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]{0,8192}?-----END [A-Z ]*PRIVATE KEY-----/,
  ]
    .map((shape) => shape.source)
    .join("|"),
  "g",
);

type OnRedact = (mark: string, secret: string) => void;

/**
 * Makes a function that replaces secrets in any JSON-like value that is to be stored or shown: those of
 * `requestRedactor`, card numbers, and those that a text in the value gives a name to, wherever else they stand in it.
 * One secret always gets one mark, so equal texts stay equal.
 */
export function redactor(known: string[] = [], onRedact?: OnRedact): <T>(value: T) => T {
  const redactKnown = requestRedactor(known, onRedact);
  return (value) => {
    const rest = redactKnown(value);
    const found = new Map(secretsFoundIn(rest).map(({ occurrence, secret }) => [occurrence, secret]));
    if (found.size === 0) return rest;
    const replace = replacerOf(found.keys(), (occurrence) => {
      const secret = found.get(occurrence) as string;
      const [mark, at] = [markOf(secret), occurrence.lastIndexOf(secret)];
      onRedact?.(mark, secret);
      return occurrence.slice(0, at) + mark + occurrence.slice(at + secret.length);
    });
    return mapStrings(rest, replace);
  };
}

/** The secrets that the texts in `value` give a name to, to be `known` where only a part of it is redacted. */
export function secretsWrittenIn(value: unknown): string[] {
  const distinct = writtenSecrets(value).filter(({ secret, occurrence }) => secret === occurrence);
  return [...new Set(distinct.map(({ secret }) => secret))];
}

/**
 * Like `redactor`, for what a model is asked and is not stored: well-known key shapes, the values of secret-named
 * environment variables as they are now, and `known`. Stored answers are found by the text that this gives, so a new
 * rule here would have them bought again.
 */
export function requestRedactor(known: string[] = [], onRedact?: OnRedact): <T>(value: T) => T {
  const secrets = [...known.filter(Boolean), ...secretVariables()];
  const quotedAsJson = new Map(secrets.map((secret) => [JSON.stringify(secret).slice(1, -1), secret]));
  const literals = [...new Set([...secrets, ...quotedAsJson.keys()])].sort((a, b) => b.length - a.length);
  const mark = (found: string): string => {
    const secret = quotedAsJson.get(found) ?? found;
    const text = markOf(secret);
    onRedact?.(text, secret);
    return text;
  };
  const shortest = Math.min(SHORTEST_SECRET, literals.at(-1)?.length ?? SHORTEST_SECRET);
  const clean = (text: string): string =>
    text.length < shortest
      ? text
      : literals.reduce((rest, secret) => rest.replaceAll(secret, mark), text).replace(SECRET_SHAPES, mark);
  return (value) => mapStrings(value, clean);
}

/** `reference` with the secrets redacted that were redacted in `answer`, so that the two still compare. */
export function redactedLike<T>(reference: T, answer: unknown): T {
  return marksIn(answer).length > 0 ? requestRedactor(wordsMarkedIn(answer, reference))(reference) : reference;
}

/** The words of `source` whose marks are in `redacted`. What made them secrets, such as a variable, may be gone by now. */
export function wordsMarkedIn(redacted: unknown, source: unknown): string[] {
  const marks = new Set(marksIn(redacted));
  const words = new Set(secretsFoundIn(source).map(({ secret }) => secret));
  mapStrings(source, (whole) => {
    const parts = [/\S+/g, /(?<==)\S+/g, /[^\s"'=,]+/g, /\w[\w+/-]+\w/g].flatMap((word) => whole.match(word) ?? []);
    for (const part of [whole, ...parts]) words.add(part);
    return whole;
  });
  return [...words].filter((word) => marks.has(markOf(word)));
}

/** `value` with those secrets put back that are `known`, or in the environment. */
export function unredacted<T>(value: T, known: string[]): T {
  if (marksIn(value).length === 0) return value;
  const secrets = new Map([...known, ...secretVariables()].map((secret) => [markOf(secret), secret]));
  return mapStrings(value, (text) => text.replace(MARK, (mark) => secrets.get(mark) ?? mark));
}

/** The marks that stand for secrets in `value`. */
export function marksIn(value: unknown): string[] {
  return JSON.stringify(value)?.match(MARK) ?? [];
}

function secretsFoundIn(value: unknown): WrittenSecret[] {
  return [...writtenSecrets(value), ...cardNumbersIn(value).map((secret) => ({ secret, occurrence: secret }))];
}

function secretVariables(): string[] {
  const names = Object.getOwnPropertyNames(process.env).filter((name) => SECRET_NAME.test(name));
  return names.map((name) => process.env[name] ?? "").filter(({ length }) => length >= SHORTEST_SECRET);
}

function markOf(secret: string): string {
  return `[redacted:${sha256(secret).slice(0, 8)}]`;
}
