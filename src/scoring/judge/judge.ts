import { errorCode, errorMessage, isAnswerFault } from "../../data/errors.js";
import type { JsonSchema } from "../../data/json.js";
import { schemaViolation } from "../../data/schema-check.js";
import type { FreeText, Score, Vote } from "../score.js";
import { judgePrompt, rubricVersion, VERDICT_SCHEMA } from "./judge-prompt.js";

/** Which side the judge is shown as A. */
export type Order = Vote["order"];

/** A model that weighs free text and pairs findings. */
export interface TextJudge {
  model: string;
  /** Added to the built-in rubric. */
  rubric?: string;
  /** Resolves to a value of `schema`. Each round is a fresh sample, though its prompt is the same. */
  ask(request: { prompt: string; schema: JsonSchema; round: number; order: Order }): Promise<unknown>;
  /** Whether its word may count for an answer. Asked only when it would; absent, it does. */
  trusted?(): Promise<boolean>;
}

type JudgeDecision = Pick<Score, "outcome" | "reason" | "cause" | "fault">;

/** Has `judge` weigh all of an answer's free text, blind and in both orders. A split gets one more round. */
export async function judgeFreeText(task: string, freeText: FreeText[], judge: TextJudge): Promise<Score> {
  const poll = (round: number): Promise<Vote[]> =>
    bothOrders((order) => castVote(task, freeText, judge, { round, order }));
  const votes = await poll(1);
  const isSplit = votes.every(({ worse }) => worse !== null) && votes.filter(isAgainst).length === 1;
  if (isSplit) votes.push(...(await poll(2)));
  return { ...decide(votes), differences: [], notes: lengthNotes(freeText), judgement: judgementOf(judge, votes) };
}

/** Has `judge` weigh free text once, in one order. */
export async function castVote(
  task: string,
  freeText: FreeText[],
  judge: TextJudge,
  { round, order }: Pick<Vote, "round" | "order">,
): Promise<Vote> {
  const [reference, answer] = [shown(freeText, "reference"), shown(freeText, "answer")];
  const [first, second] = order === "reference-first" ? [reference, answer] : [answer, reference];
  const prompt = judgePrompt({ task, first, second, rubric: judge.rubric });
  const reply = await usableReply(VERDICT_SCHEMA, () => judge.ask({ prompt, schema: VERDICT_SCHEMA, round, order }));
  if (reply.verdict === null) return { round, order, worse: null, reason: reply.reason };
  const against = reply.verdict === (order === "answer-first" ? "A_is_worse" : "B_is_worse");
  const worse = reply.verdict === "equivalent" ? "neither" : against ? "answer" : "reference";
  return { round, order, worse, reason: reply.reason };
}

/** Asks in both orders. Both settle before a failure is passed on, so that no paid answer is left in flight. */
export async function bothOrders<T>(ask: (order: Order) => Promise<T>): Promise<[T, T]> {
  const pending = [ask("reference-first"), ask("answer-first")] as const;
  await Promise.allSettled(pending);
  return Promise.all(pending);
}

/** A judge's reply if it fits `schema`, else what is wrong with it. A failure that is not the model's is thrown. */
export async function askUsable<T>(
  schema: JsonSchema,
  ask: () => Promise<unknown>,
): Promise<{ reply: T } | { problem: string }> {
  let reply: unknown;
  try {
    reply = await ask();
  } catch (error) {
    if (!isAnswerFault(errorCode(error))) throw error;
    return { problem: errorMessage(error) };
  }
  const problem = schemaViolation(schema, reply);
  return problem === undefined ? { reply: reply as T } : { problem };
}

/** A judge's verdict and reason if they fit `schema`, else a null verdict and why. */
export async function usableReply(
  schema: JsonSchema,
  ask: () => Promise<unknown>,
): Promise<{ verdict: string | null; reason: string }> {
  const result = await askUsable<{ verdict: string; reason: string }>(schema, ask);
  return "problem" in result ? { verdict: null, reason: result.problem } : result.reply;
}

/** What a score records of its judge. */
export function judgementOf({ model, rubric }: TextJudge, votes: Vote[]): NonNullable<Score["judgement"]> {
  return { model, rubric: rubricVersion(rubric), votes };
}

/** The outcome when the judge's reply had `problem`. */
export function unusable(problem: string): JudgeDecision {
  return {
    outcome: "unscored",
    cause: "judge-unusable",
    reason: `the judge gave no usable verdict: ${oneLine(problem)}`,
  };
}

/** Of the rounds in `votes` with a verdict in both orders, how many there are and in how many the two differ. */
export function orderAgreement(votes: Vote[]): { pairs: number; disagreed: number } {
  const counts = { pairs: 0, disagreed: 0 };
  for (const [at, vote] of votes.entries()) {
    const next = votes[at + 1];
    if (vote.order !== "reference-first" || next?.order !== "answer-first" || !vote.worse || !next.worse) continue;
    counts.pairs++;
    if (vote.worse !== next.worse) counts.disagreed++;
  }
  return counts;
}

function isAgainst({ worse }: Vote): boolean {
  return worse === "answer";
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function decide(votes: Vote[]): JudgeDecision {
  const spoilt = votes.find(({ worse }) => worse === null);
  if (spoilt) return unusable(spoilt.reason);
  const against = votes.filter(isAgainst);
  if (against.length * 2 < votes.length) return { outcome: "pass" };
  if (against.length * 2 === votes.length)
    return { outcome: "unscored", cause: "judge-split", reason: "the judge split two against two" };
  // The reason names the answers by letter, so it needs a key to them.
  const [{ order, reason }] = against as [Vote];
  return {
    outcome: "fail",
    fault: "judged",
    reason: `judged worse (as ${order === "answer-first" ? "A" : "B"}): ${oneLine(reason)}`,
  };
}

/** One side's text. Both sides get the same paths and layout, so neither shows which is the reference. */
function shown(freeText: FreeText[], side: "reference" | "answer"): string {
  const whole = freeText.find(({ path }) => path === "");
  const value = whole ? whole[side] : Object.fromEntries(freeText.map((text) => [text.path, text[side]]));
  return typeof value === "string" ? value : JSON.stringify(value, null, 1);
}

function lengthNotes(freeText: FreeText[]): string[] {
  const length = (side: "reference" | "answer"): number =>
    freeText.reduce((sum, text) => sum + JSON.stringify(text[side]).length, 0);
  const [reference, answer] = [length("reference"), length("answer")];
  const ratio = Math.max(reference, answer) / Math.min(reference, answer);
  if (ratio < 2 || Math.abs(reference - answer) < 40) return [];
  return [`length: the answer's text is ${ratio.toFixed(1)}× ${answer > reference ? "longer" : "shorter"}`];
}
