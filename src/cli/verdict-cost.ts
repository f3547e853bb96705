import type { BaselineCall } from "../baseline/baseline.js";
import { conversationsIn } from "../baseline/conversations.js";
import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { priceList } from "../model/money/prices.js";
import { NO_USAGE } from "../model/money/usage.js";
import type { Usage } from "../model/runner.js";
import { isCodingAgent } from "../model/spec.js";
import { billedModelOf, modelOf } from "../study/money/pricing.js";
import { MOST_INPUTS } from "../verdict/study.js";

const CHARACTERS_PER_TOKEN = 4;
const JUDGE_CALLS = 2;
const SHORT_ANSWER_TOKENS = 400;
/** A judge's own instructions, and those of a coding agent that it may run in. */
const JUDGE_TOKENS = { api: 500, agent: 20_000 };
/** The recorded model answers as the control, and in the reruns of the whole workflow. */
const RECORDED_ANSWERS = 2;

/**
 * A high estimate, in USD, of a suite's verdicts: as many inputs of each step as a cascade may need, each answered by the
 * candidates and the recorded model, and judged if `judgeOf` names a judge.
 * An unpriced model counts as the recorded one.
 */
export function verdictCost(
  calls: BaselineCall[],
  candidates: string[],
  judgeOf: (call: BaselineCall) => string | undefined,
): number {
  const prices = priceList();
  const costOf = (call: BaselineCall): number => {
    const tokens = tokensOf(call);
    const model = billedModelOf(prices, call);
    const recorded = prices.cost(model, call.usage) ?? prices.ofTokens(model, tokens) ?? 0;
    const judge = judgeOf(call);
    const shown = tokensIn([call.prompt, call.options, call.result, call.result]);
    const input = shown + JUDGE_TOKENS[isCodingAgent(judge) ? "agent" : "api"];
    const judging = judge
      ? (prices.ofTokens(judge, { ...NO_USAGE, input, output: SHORT_ANSWER_TOKENS }) ?? recorded)
      : 0;
    const answers = sum(candidates.map((candidate) => prices.ofTokens(candidate, tokens) ?? recorded));
    return answers + RECORDED_ANSWERS * recorded + (candidates.length + RECORDED_ANSWERS) * JUDGE_CALLS * judging;
  };
  return [...groupBy(conversationsIn(calls), ([{ call }]) => JSON.stringify([call.step, modelOf(call)])).values()]
    .flatMap((own) =>
      own
        .map((turns) => sum(turns.map(({ call }) => costOf(call))))
        .sort((a, b) => b - a)
        .slice(0, MOST_INPUTS),
    )
    .reduce((all, cost) => all + cost, 0);
}

/** The tokens that a call reported, or else those that its text suggests. */
export function tokensOf({ prompt, options, result, usage = NO_USAGE }: BaselineCall): Usage {
  if (usage.input + usage.output > 0) return usage;
  const input = Math.max(usage.total, tokensIn([prompt, options]));
  return { ...NO_USAGE, input, output: Math.max(tokensIn(result), SHORT_ANSWER_TOKENS) };
}

function tokensIn(value: unknown): number {
  // An image costs far fewer tokens than its base64 has characters.
  return (
    (JSON.stringify(value, (key, item) => (key === "images" || item?.type === "image" ? undefined : item)) ?? "")
      .length / CHARACTERS_PER_TOKEN
  );
}
