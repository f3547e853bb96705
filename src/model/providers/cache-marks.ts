import type { CacheMark } from "../conversation.js";
import type { Marked, Question, Shown } from "./provider.js";

/** Both providers write at most this many entries for one request. */
export const MOST_MARKS = 4;

/** The field that ends a cached part at Anthropic, and at OpenRouter. */
export function cacheControl({ cache }: Marked): object | undefined {
  return cache && { cache_control: { type: "ephemeral", ttl: cache.ttl } };
}

/** The field that ends a cached part at OpenAI. */
export function breakpoint({ cache }: Marked): object | undefined {
  return cache && { prompt_cache_breakpoint: { mode: "explicit" } };
}

/** Whether one of OpenAI's models reads its cache only at marks. The earlier ones find a shared start by themselves. */
export function takesBreakpoints(model: string): boolean {
  return /^gpt-(5\.[6-9]|[6-9])/.test(model);
}

/** Keeps OpenAI from also writing, at the dearer price, the end of a prompt whose shared start is marked. */
export function cachesOnlyMarks({ turns: [first, second] }: Question): object | undefined {
  const isMarked = !second && first?.role === "user" && first.content.some(({ cache }) => cache);
  return isMarked ? { prompt_cache_options: { mode: "explicit" } } : undefined;
}

/** A text in pieces, cut at the marks that are `after` it. No cut leaves a blank piece or splits a character. */
export function piecesOf(text: string, marks: CacheMark[], after: "instructions" | "prompt"): Shown[] {
  const cuts = marks.flatMap((mark) => (mark.after === after ? [{ end: mark.characters ?? text.length, mark }] : []));
  const pieces: Shown[] = [];
  let start = 0;
  for (const { end, mark } of cuts.sort((a, b) => a.end - b.end)) {
    const rest = text.slice(end);
    const piece = text.slice(start, rest.trim() ? end : undefined);
    if (!piece.trim() || /^[\udc00-\udfff]/.test(rest)) continue;
    pieces.push({ type: "text", text: piece, cache: mark });
    start += piece.length;
  }
  return start > 0 && start === text.length ? pieces : [...pieces, { type: "text", text: text.slice(start) }];
}
