import stringWidth from "fast-string-width";
import { plainLine } from "./plain-text.js";
import { dotted, labelled } from "./wording.js";

/** Colours a piece of a line. */
export type Paint = (text: string) => string;

/** One line of a table, and the sentences under it. */
export interface Row {
  cells: { text: string; paint?: Paint }[];
  /** Lesser figures. Cells for which there is no room join them. */
  facts: string[];
  sentences: string[];
}

const GAP = "  ";
const UNDER = 4;

/** `text` as plain lines of at most `columns` cells, indented by `indent`, and by `hang` more after the first. */
export function wrap(text: string, columns: number, indent = 0, hang = 0): string[] {
  const room = Math.max(columns - indent - hang, 2);
  const lines: string[] = [];
  let left = -1;
  for (const word of plainLine(text).split(" ")) {
    for (const piece of pieces(word, room)) {
      const width = stringWidth(piece);
      if (width < left) {
        lines[lines.length - 1] += ` ${piece}`;
        left -= width + 1;
      } else if (piece) {
        const margin = lines.length === 0 ? indent : indent + hang;
        lines.push(" ".repeat(margin) + piece);
        left = columns - margin - width;
      }
    }
  }
  return lines;
}

/**
 * Aligned rows within `columns`. Nothing is cut: to make room, the columns that `spill` names move under their rows, a
 * group at a time, and a row that is still too wide wraps. A column with nothing in it is left out.
 */
export function table(
  headings: string[],
  rows: Row[],
  layout: { columns: number; spill: string[][]; dim: Paint },
): string[] {
  const { columns, spill, dim } = layout;
  const all = headings.flatMap((heading, index) => {
    const width = rows.reduce((most, row) => Math.max(most, stringWidth(plainLine(row.cells[index]?.text ?? ""))), 0);
    return width > 0 ? [{ heading, index, width: Math.max(width, heading.length) }] : [];
  });
  let kept = all;
  const fits = (): boolean => kept.reduce((sum, { width }) => sum + width + GAP.length, -GAP.length) <= columns;
  for (const group of spill) if (!fits()) kept = kept.filter(({ heading }) => !group.includes(heading));

  const line = (cells: Row["cells"]): string[] => {
    if (!fits()) return wrap(dotted(kept.map(({ index }) => cells[index]?.text ?? "")), columns, 0, GAP.length);
    const padded = kept.map(({ index, width }) => {
      const text = plainLine(cells[index]?.text ?? "");
      return (cells[index]?.paint?.(text) ?? text) + " ".repeat(width - stringWidth(text));
    });
    return [padded.join(GAP).trimEnd()];
  };
  const under = ({ cells, facts, sentences }: Row): string[] => {
    const spilt = all
      .filter((column) => !kept.includes(column))
      .map(({ heading, index }) => labelled(heading, cells[index]?.text ?? ""));
    return beneath([...spilt, ...facts], sentences, columns, dim);
  };
  const body = rows.flatMap((row) => [...line(row.cells), ...under(row)]);
  return rows.length > 0 ? [...line(headings.map((text) => ({ text }))).map(dim), ...body] : [];
}

/** What goes under a verdict: the sentences that explain it, then its lesser figures. */
export function beneath(facts: string[], sentences: string[], columns: number, dim: Paint): string[] {
  const lines: string[] = [];
  for (const fact of facts.filter(Boolean)) {
    const joined = `${lines.at(-1)} · ${plainLine(fact)}`;
    if (lines.length > 0 && stringWidth(joined) <= columns) lines[lines.length - 1] = joined;
    else lines.push(...wrap(fact, columns, UNDER));
  }
  return [...sentences.flatMap((sentence) => wrap(sentence, columns, UNDER, 2)), ...lines.map(dim)];
}

/** Such as the name of a trace's file, which its start is enough to find. */
const LONG_DIGEST = /\b([\da-f]{12})[\da-f]{12,}\b/g;

const [BROKEN_END, BROKEN_START] = [/ \S{0,20}$/, /^\S{0,20} /];

/** Up to two sentences, cut so that `beneath` sets them in two lines. What is too long loses its middle, not its remedy. */
export function inTwoLines(sentences: string[], columns: number): string[] {
  let room = 2;
  return sentences.flatMap((sentence) => {
    if (room <= 0) return [];
    const linesOf = (text: string): number => wrap(text, columns, UNDER, 2).length;
    const line = plainLine(sentence);
    const whole = [...(linesOf(line) > room ? line.replace(LONG_DIGEST, "$1…") : line)];
    let text = whole.join("");
    for (let half = Math.min(columns, whole.length >> 1); half > 0 && linesOf(text) > room; half--)
      text = `${whole.slice(0, half).join("").replace(BROKEN_END, " ")}…${whole.slice(-half).join("").replace(BROKEN_START, " ")}`;
    room -= linesOf(text);
    return [text];
  });
}

function pieces(word: string, room: number): string[] {
  if (stringWidth(word) <= room) return [word];
  const parts = [""];
  let used = 0;
  for (const { segment } of new Intl.Segmenter().segment(word)) {
    const width = stringWidth(segment);
    if (used + width > room) {
      parts.push("");
      used = 0;
    }
    parts[parts.length - 1] += segment;
    used += width;
  }
  return parts;
}
