import type { BaselineCall } from "../baseline/baseline.js";
import { withoutImages } from "../model/conversation.js";
import { type Request, requestKey } from "../model/request.js";

/** Two requests that share fewer of their words, in both their conversation and their frame, are different steps. */
const LEAST_LIKENESS = 0.5;

/**
 * Makes the function that finds, for each call of a rerun, the recorded call whose place it takes. An app's calls come in
 * any order, and a step's name changes with its system prompt. `known` are the steps of all the app's runs.
 */
export function callPairer(recorded: BaselineCall[], known: Set<string>): (asked: Request) => BaselineCall | undefined {
  const open = new Map(recorded.map((call) => [call, requestKey(call)]));
  const stepOf = new Map<string, string>();

  function likest(asked: Request, label: string): BaselineCall | undefined {
    const step = stepOf.get(label) ?? (known.has(label) ? label : undefined);
    const taken = new Set(stepOf.values());
    const mayBe = (call: BaselineCall): boolean =>
      step ? call.step === step : !taken.has(call.step) && !call.options.schema === !asked.options.schema;
    const own = wordsOf(asked);
    const ranked = [...open.keys()]
      .filter(mayBe)
      .map((call) => ({ call, shares: wordsOf(call).map((words, at) => shared(words, own[at] ?? words)) }))
      .filter(({ shares }) => step || Math.max(...shares) >= LEAST_LIKENESS)
      .map(({ call, shares: [a = 0, b = 0] }) => ({ call, likeness: a + b }));
    return ranked.sort((a, b) => b.likeness - a.likeness)[0]?.call;
  }

  return (asked) => {
    const { label = "", volatile } = asked.options;
    const key = requestKey(asked);
    const equal = [...open].flatMap(([call, its]) => (its === key ? call : []));
    const call =
      equal.find(({ options }) => `${options.volatile}` === `${volatile}`) ?? equal[0] ?? likest(asked, label);
    if (call) open.delete(call);
    if (call) stepOf.set(label, call.step);
    return call;
  };
}

/** The words of a request's conversation, and those of its frame: the instructions, tools and schema. */
function wordsOf({ prompt, options: { messages, instructions, tools, schema } }: Request): Set<string>[] {
  const turns = messages?.map(({ content }) => content.map(withoutImages)) ?? prompt;
  const frame = [instructions, tools, schema].filter(Boolean);
  return [turns, frame].map((part) => new Set(JSON.stringify(part).match(/[\p{L}\p{N}]+/gu)));
}

function shared(some: Set<string>, others: Set<string>): number {
  const both = [...some].filter((word) => others.has(word)).length;
  return both / (some.size + others.size - both || 1);
}
