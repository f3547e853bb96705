import type { JsonSchema } from "../../data/json.js";
import type { AgentOptions } from "./agent-request.js";
import { parallel } from "./control-flow.js";

type Agent = (prompt: string, options: AgentOptions) => Promise<unknown>;

interface Ranked {
  index: number;
  attempt: unknown;
  score: number;
  judgments: unknown[];
}

const VOTE = schemaOf({ real: { type: "boolean" }, reason: { type: "string" } });
const SCORE = schemaOf({ score: { type: "number" }, reason: { type: "string" } });
const GAPS = schemaOf({ complete: { type: "boolean" }, missing: { type: "array", items: { type: "string" } } });

/** The script's `verify()`. */
export async function verify(
  agent: Agent,
  item: unknown,
  { reviewers = 2, threshold = 0.5, lens }: { reviewers?: number; threshold?: number; lens?: string | string[] } = {},
): Promise<{ real: boolean; realCount: number; total: number; votes: unknown[] }> {
  const lenses = lens ? [lens].flat() : [];
  const votes = await panel(reviewers, (seat) => {
    const angle = lenses.length > 0 ? ` Look at it from this angle: ${lenses[seat % lenses.length]}.` : "";
    const task = `Check the claim below as a sceptic would. Set "real" to true only if it stands up, and say why.`;
    return agent(`${task}${angle}\n\nClaim:\n${asText(item)}`, { label: `verify ${seat + 1}`, schema: VOTE });
  });
  const realCount = votes.filter((vote) => vote.real).length;
  return { real: votes.length > 0 && realCount / votes.length >= threshold, realCount, total: votes.length, votes };
}

/** The script's `judgePanel()`. */
export async function judgePanel(
  agent: Agent,
  attempts: unknown[],
  { judges = 3, rubric = "how good and how correct it is" }: { judges?: number; rubric?: string } = {},
): Promise<Ranked | undefined> {
  const rank = async (attempt: unknown, index: number): Promise<Ranked> => {
    const prompt = `Give the work below a "score" between 0 (worst) and 1 (best), and say why.\n\nWhat counts: ${rubric}\n\nWork:\n${asText(attempt)}`;
    const judgments = await panel(judges, (seat) =>
      agent(prompt, { label: `judge ${index + 1}.${seat + 1}`, schema: SCORE }),
    );
    const sum = judgments.reduce((total, { score }) => total + (Number(score) || 0), 0);
    return { index, attempt, score: judgments.length > 0 ? sum / judgments.length : 0, judgments };
  };
  const entries = Array.isArray(attempts) ? attempts : [];
  let best: Ranked | undefined;
  for (const ranked of await parallel(entries.map((attempt, index) => () => rank(attempt, index)))) {
    if (ranked && (!best || ranked.score > best.score)) best = ranked;
  }
  return best;
}

/** The script's `completenessCheck()`. */
export async function completenessCheck(agent: Agent, task: unknown, results: unknown): Promise<unknown> {
  const question = `Do the results below cover the whole task? Set "complete", and name each gap under "missing".`;
  const prompt = `${question}\n\nTask:\n${JSON.stringify(task)}\n\nResults:\n${JSON.stringify(results).slice(0, 4000)}`;
  return agent(prompt, { label: "completeness critic", schema: GAPS });
}

/** The answers of `size` parallel calls, without those that failed. */
async function panel(size: number, ask: (seat: number) => Promise<unknown>): Promise<Record<string, unknown>[]> {
  const answers = await parallel(Array.from({ length: Math.max(1, size) }, (_, seat) => () => ask(seat)));
  return answers.filter(Boolean) as Record<string, unknown>[];
}

function schemaOf(properties: JsonSchema): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties).slice(0, 1) };
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
