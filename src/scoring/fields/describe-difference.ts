import { shorten } from "../../data/shorten.js";
import type { Difference } from "../score.js";

const WIDTH = 60;

/** One difference as a short line: `refund.amount: 120 → 12`. */
export function describeDifference({ path, kind, reference, answer }: Difference): string {
  const prefix = path ? `${path}: ` : "";
  const [before, after] = [JSON.stringify(reference) ?? "null", JSON.stringify(answer) ?? "null"];
  const isItem = path === "" || /\[\d+\]$/.test(path);
  if (isItem && kind === "missing") return `${prefix}missing ${shorten(before, WIDTH)}`;
  if (isItem && kind === "extra") return `${prefix}extra ${shorten(after, WIDTH)}`;
  // Long values are shown from just before where they part, or both would be cut to the same text.
  let shared = 0;
  while (shared < before.length && before[shared] === after[shared]) shared++;
  const from = Math.max(before.length, after.length) > WIDTH && shared > WIDTH / 2 ? shared - WIDTH / 4 : 0;
  const show = (text: string): string =>
    shorten(from > 0 ? `…${text.slice(from).replace(/^\p{Cs}/u, "")}` : text, WIDTH);
  return `${prefix}${show(before)} → ${show(after)}`;
}
