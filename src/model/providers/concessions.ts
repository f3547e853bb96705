/**
 * What a request can do without, each with the words by which a server's refusal names it. Servers give no code for
 * this, and which model takes what changes too often for a list. Where a refusal names two, the earlier one goes.
 */
const NAMED_BY = {
  firstApi: /v1\/responses|responses api|not a chat model/i,
  logprobs: /logprob|log.probabilit/i,
  cacheMarks: /cache_control|prompt_cache/i,
  thoughts: /signature|reasoning_(content|details)|encrypted|type .reasoning|thinking\W+block|contain \W?thinking/i,
  thoughtFields: /reasoning_(content|details)|extra_content|encrypted/i,
  topK: /top_?k\b/i,
  topP: /top_?p\b/i,
  temperature: /temperature/i,
  seed: /\bseed\b/i,
  frequencyPenalty: /frequency_?penalty|penalty is not/i,
  presencePenalty: /presence_?penalty|penalty is not/i,
  stop: /\bstop(_sequences)?\b/i,
  parallelToolCalls: /parallel[_ ]?tool/i,
  thinking: /thinking/i,
  thinkingBudget: /thinking/i,
  reasoningEffort: /effort|reasoning|thinking/i,
  maxTokens: /max_?(completion_?|output_?|new_?)?tokens/i,
  toolChoice: /tool[_ ]choice/i,
  json: /response_format|text\.format|json_object/i,
  structuredOutput:
    /response_format|(text|output_config)\.format|json_schema|output.format|structured output|compiled grammar|for compilation/i,
  strict: /strict|schema|tools[.[]\d|compiled grammar/i,
  stream: /\bstream/i,
};

/** Something that a request can do without. */
export type Concession = keyof typeof NAMED_BY;

/** Which of `offered` a server's refusal names. */
export function namedIn(refusal: string, offered: readonly string[]): Concession | undefined {
  const all = Object.keys(NAMED_BY) as Concession[];
  return all.find((name) => offered.includes(name) && NAMED_BY[name].test(refusal));
}
