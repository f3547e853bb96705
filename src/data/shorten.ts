/** At most `length` UTF-16 units of `text`, ending in `…` if some were cut, and never in half a character. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…` : text;
}
