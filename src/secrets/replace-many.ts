/** Texts are looked up by this many of their first characters, and none may be shorter. */
const PREFIX = 6;
const SLOTS = 2 ** 18;

/** Makes a function that replaces all of `texts`, the longest first, in one pass however many they are. */
export function replacerOf(texts: Iterable<string>, replace: (found: string) => string): (text: string) => string {
  const wanted = new Set(texts);
  const lengths = new Map<number, number[]>();
  for (const one of [...wanted].sort((a, b) => b.length - a.length)) {
    let slot = 0;
    for (let at = 0; at < PREFIX; at++) slot = nextSlot(slot, one.charCodeAt(at));
    const known = lengths.get(slot) ?? [];
    if (known.at(-1) !== one.length) lengths.set(slot, [...known, one.length]);
  }
  return (text) => {
    let [result, done, slot] = ["", 0, 0];
    for (let end = 0; end < text.length; end++) {
      slot = nextSlot(slot, text.charCodeAt(end));
      const start = end + 1 - PREFIX;
      const length =
        start < done ? undefined : lengths.get(slot)?.find((n) => wanted.has(text.slice(start, start + n)));
      if (length === undefined) continue;
      result += text.slice(done, start) + replace(text.slice(start, start + length));
      done = start + length;
    }
    return result + text.slice(done);
  };
}

/** A rolling hash: a character is shifted out of it after `PREFIX` steps. */
function nextSlot(slot: number, code: number): number {
  return ((slot << 3) ^ code) & (SLOTS - 1);
}
