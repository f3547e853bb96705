import type { BaselineCall } from "../baseline/baseline.js";
import { conversationsIn } from "../baseline/conversations.js";
import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { priceList } from "../model/money/prices.js";
import { NO_USAGE } from "../model/money/usage.js";
import { isCodingAgent } from "../model/spec.js";
import { billedModelOf, modelOf } from "../study/money/pricing.js";
import { FIRST_ROUND } from "../verdict/study.js";

const CHARACTERS_PER_TOKEN = 4;
const JUDGE_CALLS = 2;
const SHORT_ANSWER_TOKENS = 400;
/** A judge's own instructions, and those of a coding agent that it may run in. */
const JUDGE_TOKENS = { api: 500, agent: 20_000 };

/**
 * An upper estimate, in USD, of a suite's first round: the dearest inputs of each step, each answered by the candidate
 * and the recorded model, and judged if `judgeOf` names a judge. An unpriced model counts as the recorded one.
 */
export function firstRoundCost(
  calls: BaselineCall[],
  candidate: string,
  judgeOf: (call: BaselineCall) => string | undefined,
): number {
  const prices = priceList();
  const costOf = (call: BaselineCall): number => {
    const { prompt, options, result, usage = NO_USAGE } = call;
    const [asked, answer] = [tokensIn([prompt, options]), tokensIn(result)];
    const tokens =
      usage.input + usage.output > 0
        ? usage
        : { ...NO_USAGE, input: Math.max(usage.total, asked), output: Math.max(answer, SHORT_ANSWER_TOKENS) };
    const model = billedModelOf(prices, call);
    const recorded = prices.cost(model, call.usage) ?? prices.ofTokens(model, tokens) ?? 0;
    const judge = judgeOf(call);
    const input = asked + 2 * answer + JUDGE_TOKENS[isCodingAgent(judge) ? "agent" : "api"];
    const judging = judge
      ? (prices.ofTokens(judge, { ...NO_USAGE, input, output: SHORT_ANSWER_TOKENS }) ?? recorded)
      : 0;
    return recorded + (prices.ofTokens(candidate, tokens) ?? recorded) + 2 * JUDGE_CALLS * judging;
  };
  return [...groupBy(conversationsIn(calls), ([{ call }]) => JSON.stringify([call.step, modelOf(call)])).values()]
    .flatMap((own) =>
      own
        .map((turns) => sum(turns.map(({ call }) => costOf(call))))
        .sort((a, b) => b - a)
        .slice(0, FIRST_ROUND),
    )
    .reduce((all, cost) => all + cost, 0);
}

function tokensIn(value: unknown): number {
  // An image costs far fewer tokens than its base64 has characters.
  return (
    (JSON.stringify(value, (key, item) => (key === "images" || item?.type === "image" ? undefined : item)) ?? "")
      .length / CHARACTERS_PER_TOKEN
  );
}
