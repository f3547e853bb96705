import { mapStrings, sha256 } from "../engine/json.js";

const SECRET_NAME = /(^|_)(KEY|TOKEN|SECRET|PASSWORD)$/i;
const SHORTEST_SECRET = 12;
const SECRET_SHAPES = new RegExp(
  [
    /\bsk-(?=[\w-]*\d)[\w-]{20,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|[sr]k_live_)[\w-]{20,}/,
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
export function redactor(known: string[] = [], onRedact?: (mark: string) => void): <T>(value: T) => T {
  const names = Object.getOwnPropertyNames(process.env).filter((name) => SECRET_NAME.test(name));
  const fromEnvironment = names
    .map((name) => process.env[name] ?? "")
    .filter(({ length }) => length >= SHORTEST_SECRET);
  const secrets = [...known.filter(Boolean), ...fromEnvironment];
  const quotedAsJson = new Map(secrets.map((secret) => [JSON.stringify(secret).slice(1, -1), secret]));
  const literals = [...new Set([...secrets, ...quotedAsJson.keys()])].sort((a, b) => b.length - a.length);
  const mark = (found: string): string => {
    const text = markOf(quotedAsJson.get(found) ?? found);
    onRedact?.(text);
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
  const text = JSON.stringify(answer) ?? "";
  if (!text.includes("[redacted:")) return reference;
  // The variable that made a word a secret may be unset by now.
  const words: string[] = [];
  mapStrings(reference, (whole) => {
    words.push(whole, ...whole.split(/\s+/), ...(whole.match(/\w[\w+/-]+\w/g) ?? []));
    return whole;
  });
  return redactor(words.filter((word) => text.includes(markOf(word))))(reference);
}

function markOf(secret: string): string {
  return `[redacted:${sha256(secret).slice(0, 8)}]`;
}
