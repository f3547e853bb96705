import { canonicalJson, sha256 } from "../../data/json.js";
import type { TokenLogprob } from "../conversation.js";
import type { RequestProfile, RunOptions } from "../runner.js";
import type { StoredAnswer } from "./answer-file.js";
import type { AnswerStore, Found } from "./answer-store.js";

/**
 * The answer to a request that asks for log-probabilities. If the one under `key` was stored without asking, a second is
 * kept beside it, unless the model is known to give none for such a request.
 */
export async function withLogprobs(
  key: string,
  find: (key: string) => Promise<Found>,
  { store, profile, options }: { store: AnswerStore; profile: RequestProfile; options: RunOptions },
): Promise<Found> {
  const { model, settings, configOptions, tools, schema } = options;
  const refusal = sha256(canonicalJson(["logprobs", profile.id, model, settings, configOptions, tools, schema])).slice(
    0,
    32,
  );
  const second = `${key}.logprobs`;
  let found = await find(key);
  if (!found.answer.logprobs && (store.has(second) || (profile.logprobs !== false && !store.has(refusal)))) {
    found = await find(second);
  }
  const { at, role, logprobs, fault } = found.answer;
  if (found.bought && logprobs?.length === 0 && !fault && profile.logprobs !== false) {
    const note: StoredAnswer = { format: 1, key: refusal, at, role, model, trial: 0, durationMs: 0, logprobs };
    await store.findOrBuy(refusal, async () => note, options.signal);
  }
  return { ...found, answer: { ...found.answer, logprobs: logprobs ?? [] } };
}

/** Tokens as they may be stored. If together they spell what `clean` would replace, only their numbers are kept. */
export function storableTokens(tokens: TokenLogprob[], clean: (text: string) => string): TokenLogprob[] {
  const text = tokens.map(({ token }) => token).join("");
  return clean(text) === text ? tokens : tokens.map(({ logprob }) => ({ token: "", logprob }));
}
