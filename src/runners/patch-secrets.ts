import { redactor } from "../baseline/secrets.js";

const PRIVATE_KEY_BODY = /(?<=-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n)(?:[ +-]?[\t ]*[\w+/=]+\r?\n)+/g;
/** Git ends it with the start of an earlier line, which may be part of a secret. */
const HUNK_HEADER = /^(@@ [^@]+ @@).*/s;

/** A git patch without secrets, `known` ones included. Every line stays a line, so it is still a patch. */
export function redactPatch(patch: string, known: string[] = []): string {
  const redact = lineRedactor(patch, 1, known);
  return patch
    .split("\n")
    .map((line) => redact(line.replace(HUNK_HEADER, "$1")))
    .join("\n");
}

/** A redacted patch with the lines that it shares with `originals` made whole again, so that it applies to them. */
export function restorePatch(patch: string, originals: string[], known: string[] = []): string {
  const whole = new Map<string, string>();
  for (const text of originals) {
    const redact = lineRedactor(text, 0, known);
    for (const line of text.split("\n")) whole.set(redact(line), line);
  }
  return patch.replace(/(?<=\n[ +-])[^\n]+/g, (line) => whole.get(line) ?? line);
}

/** A private key spans lines, so each of its lines is a secret of its own. `margin` is the width of a patch's signs. */
function lineRedactor(text: string, margin: number, known: string[]): (line: string) => string {
  const keyLines = (text.match(PRIVATE_KEY_BODY) ?? [])
    .flatMap((body) => body.split("\n"))
    .map((line) => line.slice(margin).trim());
  const redact = redactor([...known, ...keyLines.filter((line) => line.length >= 16)]);
  return (line) => line.slice(0, margin) + redact(line.slice(margin));
}
