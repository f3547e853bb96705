import * as z from "zod";
import { errorMessage } from "../data/errors.js";
import { checkShape } from "../data/shape.js";
import type { PriceList } from "../model/money/prices.js";
import { NO_USAGE } from "../model/money/usage.js";
import type { Usage } from "../model/runner.js";
import type { Observed, ToolCall } from "./observed.js";

/** A tool call, also with its arguments under the names that providers give them, or as OpenAI wraps it. */
export type ReportedCall =
  (ToolCall & { arguments?: unknown; input?: unknown }) | { function: { name: string; arguments?: unknown } };

/** What an agent reports of one run. What is absent was not reported, which is not the same as zero or empty. */
export interface RunArtifacts<Call = ToolCall> {
  toolCalls?: Call[];
  finalText?: string;
  /** The total, or the buckets by which the run is priced. `input` is without the cached tokens. */
  tokens?: number | (Pick<Usage, "input" | "output"> & Partial<Usage>);
  /** USD. It wins over the price of `tokens`, unless it is 0, which backends report when they do not know. */
  cost?: number;
  /** The model spec at whose price `tokens` are counted. Default: the agent's name in its suite. */
  model?: string;
  transcript?: unknown;
  error?: string;
}

const amount = z.number().nonnegative();
const named = z.object({ name: z.string() });
const BUCKETS = z
  .strictObject({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount, total: amount, cost: amount })
  .partial({ cacheRead: true, cacheWrite: true, total: true, cost: true });
const ARTIFACTS = z.strictObject({
  toolCalls: z.array(z.union([named, z.object({ function: named })], "a call needs a name")).nullish(),
  finalText: z.string().nullish(),
  tokens: z.union([amount, BUCKETS], "give a number, or { input, output, cacheRead?, cacheWrite? }").nullish(),
  cost: amount.nullish(),
  model: z.string().nullish(),
  transcript: z.unknown().optional(),
  error: z.unknown().optional(),
});

/** What an agent returned, checked. A key that is not known is an error, since what it holds would go unchecked. */
export function readArtifacts(reported: RunArtifacts<ReportedCall>): Observed {
  const refusal = (cause: string): Error =>
    new Error(
      `The agent must return { toolCalls?, finalText?, tokens?, cost?, model?, transcript?, error? }: ${cause.replace(/^: /, "")}`,
    );
  checkShape(ARTIFACTS, reported, refusal);
  const { toolCalls, finalText, tokens, cost, model, transcript, error } = reported;
  const buckets = typeof tokens === "number" ? undefined : (tokens ?? undefined);
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = buckets ?? NO_USAGE;
  const total = buckets?.total || input + output + cacheRead + cacheWrite;
  const usage = { input, output, cacheRead, cacheWrite, total, cost: cost || buckets?.cost || 0 };
  return {
    toolCalls: (toolCalls ?? []).map(toolCallOf),
    finalText: finalText ?? undefined,
    tokens: buckets ? total : ((tokens as number | null) ?? undefined),
    usage: buckets || cost ? usage : undefined,
    model: model ?? undefined,
    transcript,
    error: error === undefined || error === null ? undefined : errorMessage(error) || "an error with no message",
  };
}

/** What a run cost in USD, or `null` if that is unknown. */
export function costOf(prices: PriceList, model: string, usage: Usage | undefined): number | null {
  if (!usage?.total || usage.cost > 0) return usage?.cost || null;
  // A run adds up many requests, so its size says nothing of a long-context rate: one average token is priced.
  const { input, output, cacheRead, cacheWrite, total } = usage;
  const token = {
    input: input / total,
    output: output / total,
    cacheRead: cacheRead / total,
    cacheWrite: cacheWrite / total,
  };
  const price = prices.cost(model, { ...token, total: 1, cost: 0 });
  return price && price * total;
}

function toolCallOf(call: ReportedCall): ToolCall {
  if (!("name" in call)) return { ...call, name: call.function.name, args: call.function.arguments };
  const args = call.arguments ?? call.input;
  return call.args === undefined && args !== undefined ? { ...call, args } : call;
}
