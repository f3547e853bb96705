import { sha256 } from "../../data/json.js";
import type { CacheMark } from "../../model/conversation.js";

/** No provider caches fewer than 512 tokens. */
const SHORTEST = 2000;
/** Within the five minutes for which Anthropic keeps an entry. */
const KEPT_MS = 240_000;
/** Enough to meet another input of the same step while several steps are being judged. */
const RECENT = 16;

/**
 * Has a judge's provider read the start of its prompts from the cache: the part that inputs share, such as a system
 * prompt, and the whole task, which both orders share. An entry can be read only once a reply has begun, so the first
 * request with some start goes alone.
 */
export class PromptCache {
  readonly #recent: string[] = [];
  readonly #shared: string[] = [];
  readonly #writing = new Map<string, Promise<unknown>>();
  readonly #usedAt = new Map<string, number>();

  /**
   * Calls `ask` with the marks for a prompt that begins with `start`, once no other request is writing them.
   * `wasStored` says afterwards that the answer was a stored one, so that the provider has seen nothing.
   */
  async ask<T>(
    model: string,
    start: string,
    ask: (marks: CacheMark[]) => Promise<T>,
    wasStored: () => boolean,
  ): Promise<T> {
    if (start.length < SHORTEST) return ask([]);
    const parts = [this.#sharedPartOf(start), start].filter((part) => part !== undefined);
    const keys = parts.map((part) => sha256(`${model} ${part}`));
    const writers = (): Promise<unknown>[] => keys.flatMap((key) => this.#writing.get(key) ?? []);
    while (writers().length > 0) await Promise.allSettled(writers());

    const cold = keys.filter((key) => Date.now() - (this.#usedAt.get(key) ?? 0) > KEPT_MS);
    const answer = ask(parts.map(({ length }) => ({ after: "prompt", characters: length }))).finally(() => {
      for (const key of cold) this.#writing.delete(key);
      if (!wasStored()) for (const key of keys) this.#usedAt.set(key, Date.now());
    });
    for (const key of cold) this.#writing.set(key, answer);
    return answer;
  }

  /** A part that is already in use is kept, unless a much longer one is shared too. */
  #sharedPartOf(start: string): string | undefined {
    const known = this.#shared.findLast((part) => start.startsWith(part));
    if (this.#recent.includes(start)) return known;
    const longest = Math.max(0, ...this.#recent.map((other) => commonWords(start, other)));
    if (this.#recent.push(start) > RECENT) this.#recent.shift();
    if (longest < (known?.length ?? 0) + SHORTEST) return known;
    this.#shared.push(start.slice(0, longest));
    return this.#shared.at(-1);
  }
}

/** The length of the whole words with which two texts begin alike. */
function commonWords(a: string, b: string): number {
  let end = 0;
  while (end < a.length && a[end] === b[end]) end++;
  while (end > 0 && !/[\s\p{P}]/u.test(a.charAt(end - 1))) end--;
  return end;
}
