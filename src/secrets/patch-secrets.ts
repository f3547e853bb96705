import { marksIn, redactor, unredacted, wordsMarkedIn } from "./secrets.js";

const PRIVATE_KEY_BODY = /(?<=-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n)(?:[ +-]?[\t ]*[\w+/=]+\r?\n)+/g;
/** Git ends it with the start of an earlier line, which may be part of a secret. */
const HUNK_HEADER = /^(@@ [^@]+ @@).*/s;

/** The secrets that have been met in files. They are kept in memory alone, to make patches whole again. */
export type MetSecrets = Set<string>;

/** A git patch without secrets, `known` ones included. Every line stays a line, so it is still a patch. */
export function redactPatch(patch: string, known: string[] = [], met?: MetSecrets): string {
  const redact = lineRedactor(patch, 1, known, met);
  return patch
    .split("\n")
    .map((line) => redact(line.replace(HUNK_HEADER, "$1")))
    .join("\n");
}

/** A redacted patch with each secret put back that is `known`, has been met, or is in one of the `originals`. */
export function restorePatch(
  patch: string,
  known: string[] = [],
  originals: string[] = [],
  met: MetSecrets = new Set(),
): string {
  // Redacting the originals is how their secrets are met.
  for (const text of originals) text.split("\n").forEach(lineRedactor(text, 0, known, met));
  for (const word of wordsMarkedIn(patch, originals)) met.add(word);
  return unredacted(patch, [...known, ...met]);
}

/** The secrets that are `known`, and those of the others redacted in `patches` that have been met. */
export function secretsBehind(patches: string[], known: string[], met: MetSecrets): string[] {
  return [...known, ...wordsMarkedIn(patches, [...met])];
}

/** Whether a restored patch still adds a mark for a secret, other than one that its author was `shown`. */
export function lacksSecret(patch: string, shown: unknown): boolean {
  const marks = (patch.match(/^\+.*/gm) ?? []).flatMap(marksIn);
  const copied = marks.length > 0 ? marksIn(shown) : [];
  return marks.some((mark) => !copied.includes(mark));
}

/** A private key spans lines, so each of its lines is a secret of its own. `margin` is the width of a patch's signs. */
function lineRedactor(text: string, margin: number, known: string[], met?: MetSecrets): (line: string) => string {
  const keyLines = (text.match(PRIVATE_KEY_BODY) ?? [])
    .flatMap((body) => body.split("\n"))
    .map((line) => line.slice(margin).trim());
  const redact = redactor([...known, ...keyLines.filter((line) => line.length >= 16)], (_, secret) => met?.add(secret));
  return (line) => line.slice(0, margin) + redact(line.slice(margin));
}
