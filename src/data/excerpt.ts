import { isRecord } from "./json.js";

/** A list drops items, and an object drops keys, sooner than cut each of them to less than this. */
const SMALLEST = { item: 400, property: 40 };
const NOTE_LENGTH = 40;
/** Texts are compared in pieces of this length. A search that finds nothing reads the whole text, so those are limited. */
const PIECES = /.{1,60}/gsu;
const MOST_MISSES = 200;

/**
 * A JSON value, or an excerpt of it if it is longer than `characters` as JSON text, escapes not counted. Texts stay
 * texts, lists stay lists and objects stay objects. Short parts are kept whole and long ones share the room that is
 * left. Each loses its middle, and a note in its place says how much. Redact first: half a secret is not recognised.
 */
export function excerpt<T>(value: T, characters: number): T {
  // A slice of a string keeps the whole string in memory, and a clone does not.
  return sizeOf(value) <= characters ? value : (structuredClone(cut(value, characters)) as T);
}

/**
 * A long text with cuts in the stretches that all the `others` have too, such as a prompt's template. What is its own
 * stays whole, so the result may still be longer than `characters`.
 */
export function cutShared(text: string, others: string[], characters: number): string {
  if (text.length <= characters || others.length === 0) return text;
  const finders = others.map((other) => finderIn(other, text.length));
  const stretches: { isShared: boolean; text: string }[] = [];
  for (const { 0: piece, index } of text.matchAll(PIECES)) {
    const [isShared, last] = [finders.every((has) => has(piece, index)), stretches.at(-1)];
    if (last?.isShared === isShared) last.text += piece;
    else stretches.push({ isShared, text: piece });
  }
  const shared = stretches.filter(({ isShared }) => isShared).sort((a, b) => a.text.length - b.text.length);
  const own = shared.reduce((length, one) => length - one.text.length, text.length);
  let room = Math.max(characters - 2 - own, characters / 5);
  for (const [at, stretch] of shared.entries()) {
    stretch.text = cut(stretch.text, Math.floor(room / (shared.length - at))) as string;
    room -= stretch.text.length;
  }
  return stretches.map((stretch) => stretch.text).join("");
}

/** Tells whether `other` has each piece of a text of some `length`, given in order. */
function finderIn(other: string, length: number): (piece: string, index: number) => boolean {
  let [from, misses] = [0, 0];
  return (piece, index) => {
    if (other.startsWith(piece, index + other.length - length)) return true;
    const found = misses < MOST_MISSES ? other.indexOf(piece, from) : -1;
    if (found < 0) misses++;
    else from = found;
    return found >= 0;
  };
}

function cut(value: unknown, room: number): unknown {
  if (sizeOf(value) <= room) return value;
  if (typeof value === "string") return cutText(value, room - 2);
  if (Array.isArray(value)) {
    const items = value.map((item): KeyAndValue => ["", item]);
    return cutEntries(items, room, "item").map(([, item]) => item);
  }
  return isRecord(value) ? Object.fromEntries(cutEntries(Object.entries(value), room, "property")) : value;
}

function cutText(text: string, room: number): string {
  if (room < 2 * NOTE_LENGTH) return `${whole(text.slice(0, Math.max(0, room - 1)))}…`;
  const half = Math.floor((room - NOTE_LENGTH) / 2);
  return `${whole(text.slice(0, half))}${note(text.length - 2 * half, "characters")}${whole(text.slice(-half))}`;
}

type KeyAndValue = [key: string, value: unknown];

function cutEntries(entries: KeyAndValue[], characters: number, kind: keyof typeof SMALLEST): KeyAndValue[] {
  const parts = entries.map(([key, value]) => ({ key, value, frame: frameOf(key), size: sizeOf(value) }));
  const least = ({ frame, size }: (typeof parts)[number]): number => frame + Math.min(size, SMALLEST[kind]);
  let room = characters - 2;
  if (parts.reduce((sum, part) => sum + least(part), 0) > room) room -= NOTE_LENGTH;

  // Parts are taken from the start and from the end in turn, for as long as they fit.
  let [head, tail, spare] = [0, parts.length, room];
  while (head < tail) {
    const fromStart = head <= parts.length - tail;
    const next = parts[fromStart ? head : tail - 1] as (typeof parts)[number];
    spare -= head === 0 ? Math.min(least(next), next.frame + Math.max(0, spare - next.frame)) : least(next);
    if (spare < 0) break;
    if (fromStart) head++;
    else tail--;
  }

  const kept = [...parts.slice(0, head), ...parts.slice(tail)];
  room -= kept.reduce((sum, { frame }) => sum + frame, 0);
  for (const [at, part] of kept.toSorted((a, b) => a.size - b.size).entries()) {
    part.value = cut(part.value, Math.floor(room / (kept.length - at)));
    room -= sizeOf(part.value);
  }
  const result = kept.map(({ key, value }): KeyAndValue => [key, value]);
  if (head < tail) result.splice(head, 0, ["…", note(tail - head, kind === "item" ? "items" : "keys")]);
  return result;
}

function note(count: number, what: string): string {
  return `[… ${count} ${what} left out …]`;
}

/** Without the half of a character that a cut may leave at either end. */
function whole(text: string): string {
  return text.replace(/^\p{Cs}|\p{Cs}$/gu, "");
}

/** The comma after a value, and its key with quotes and colon. */
function frameOf(key: string): number {
  return key === "" ? 1 : key.length + 4;
}

function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length + 2;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + 1 + sizeOf(item), 2);
  if (!isRecord(value)) return String(value).length;
  return Object.entries(value).reduce((sum, [key, item]) => sum + frameOf(key) + sizeOf(item), 2);
}
