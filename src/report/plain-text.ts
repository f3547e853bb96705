/** Controls but for tab and line feed, line and paragraph separators, direction controls and lone surrogates. */
export const ACTIVE = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\p{Zl}\p{Zp}\p{Cs}]/gu;

/** `text` with each character that would act on a display spelt out, as `\u001b`. Lines and tabs are kept. */
export function plainText(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `plainText` on one line. */
export function plainLine(text: string): string {
  return plainText(text).replace(/[\t\n]+/g, " ");
}
