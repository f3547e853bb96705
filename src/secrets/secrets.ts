import { mapStrings, sha256 } from "../data/json.js";

const SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET)$|PASSWORD$/i;
const SHORTEST_SECRET = 12;
const MARK = /\[redacted:[\da-f]{8}\]/g;
const SECRET_SHAPES = new RegExp(
  [
    /\bsk-(?=[\w-]*\d)[\w-]{20,}/,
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

/**
 * Makes a function that replaces secrets in any JSON-like value: well-known key shapes, the values of secret-named
 * environment variables as they are now, and `known`. One secret always gets one mark, so equal texts stay equal.
 */
export function redactor(known: string[] = [], onRedact?: (mark: string, secret: string) => void): <T>(value: T) => T {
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
  return marksIn(answer).length > 0 ? redactor(wordsMarkedIn(answer, reference))(reference) : reference;
}

/** The words of `source` whose marks are in `redacted`. What made them secrets, such as a variable, may be gone by now. */
export function wordsMarkedIn(redacted: unknown, source: unknown): string[] {
  const marks = new Set(marksIn(redacted));
  const words = new Set<string>();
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

function secretVariables(): string[] {
  const names = Object.getOwnPropertyNames(process.env).filter((name) => SECRET_NAME.test(name));
  return names.map((name) => process.env[name] ?? "").filter(({ length }) => length >= SHORTEST_SECRET);
}

function markOf(secret: string): string {
  return `[redacted:${sha256(secret).slice(0, 8)}]`;
}
