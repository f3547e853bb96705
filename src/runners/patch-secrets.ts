import { redactor } from "../baseline/secrets.js";

const PRIVATE_KEY_BODY = /(?<=-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n)(?:[ +-]?[\t ]*[\w+/=]+\r?\n)+/g;

/** A git patch without secrets. Every line stays a line, so it is still a patch. */
export function redactPatch(patch: string): string {
  return patch.split("\n").map(lineRedactor(patch, 1)).join("\n");
}

/** A redacted patch with the lines that it shares with `originals` made whole again, so that it applies to them. */
export function restorePatch(patch: string, originals: string[]): string {
  const whole = new Map<string, string>();
  for (const text of originals) {
    const redact = lineRedactor(text, 0);
    for (const line of text.split("\n")) whole.set(redact(line), line);
  }
  return patch.replace(/(?<=\n[ +-])[^\n]+/g, (line) => whole.get(line) ?? line);
}

/** A private key spans lines, so each of its lines is a secret of its own. `margin` is the width of a patch's signs. */
function lineRedactor(text: string, margin: number): (line: string) => string {
  const keyLines = (text.match(PRIVATE_KEY_BODY) ?? []).flatMap((body) => body.split("\n"));
  const redact = redactor(keyLines.map((line) => line.slice(margin).trim()).filter((line) => line.length >= 16));
  return (line) => line.slice(0, margin) + redact(line.slice(margin));
}
