import type { HarnessRun, JsonValue, NormalizedSpan, TranscriptEvent } from "vitest-evals/harness";
import type { BaselineCall } from "../../baseline/baseline.js";
import type { Json } from "../../data/json.js";
import { addUsage, NO_USAGE } from "../../model/money/usage.js";
import { redactor } from "../../secrets/secrets.js";

/** What a workflow's run, or one call of it, did. */
interface RunFacts {
  name: string;
  output: Json | undefined;
  calls: BaselineCall[];
  /** USD; `null` is unknown. */
  cost: number | null;
  model?: string;
  error?: { code: string; message: string };
  artifacts: Record<string | symbol, unknown>;
}

/** A run in vitest-evals' terms: each call is a span, and its prompt, tool calls and answer are the session. */
export function harnessRun<Output extends JsonValue | undefined>(facts: RunFacts): HarnessRun<Output> {
  const { name, output, cost, model, error, artifacts } = facts;
  const calls = facts.calls.filter(({ kind }) => kind === "agent");
  const used = calls.reduce((sum, { usage }) => (usage ? addUsage(sum, usage) : sum), NO_USAGE);
  const tokens = used.total > 0 && {
    inputTokens: used.input + used.cacheRead + used.cacheWrite,
    outputTokens: used.output,
    totalTokens: used.total,
  };
  const timed = calls.every(({ durationMs }) => durationMs !== undefined);
  return {
    output,
    session: { events: calls.flatMap(eventsOf), model },
    usage: { model, ...tokens, metadata: { cost, cacheReadTokens: used.cacheRead, cacheWriteTokens: used.cacheWrite } },
    timings: timed ? { totalMs: calls.reduce((sum, { durationMs = 0 }) => sum + durationMs, 0) } : undefined,
    errors: error ? [{ type: error.code, message: error.message }] : [],
    traces: [{ name, spans: [{ id: "run", name, kind: "run", status: error ? "error" : "ok" }, ...calls.map(spanOf)] }],
    artifacts,
  } as unknown as HarnessRun<Output>;
}

/** A copy that is plain JSON and holds no secret, since Vitest's reporters write a test's `meta` to files. */
export function publishable<T>(value: T, secrets?: string[]): T {
  return redactor(secrets)(JSON.parse(JSON.stringify(value)));
}

function eventsOf({ index, label, prompt, tools = [], result }: BaselineCall): TranscriptEvent[] {
  const metadata = { label };
  return [
    { type: "message", role: "user", content: prompt, metadata },
    ...tools.map(
      ({ name, args }, at): TranscriptEvent => ({
        type: "tool_call",
        id: `${index}.${at}`,
        name,
        arguments: args,
        metadata,
      }),
    ),
    ...(result === undefined
      ? []
      : [{ type: "message" as const, role: "assistant" as const, content: result, metadata }]),
  ];
}

function spanOf({ index, label, step, phase, options, usage, durationMs, error }: BaselineCall): NormalizedSpan {
  return {
    id: `call-${index}`,
    parentId: "run",
    name: label,
    kind: "agent",
    durationMs,
    status: error ? "error" : "ok",
    error: error && { type: error.code, message: error.message },
    attributes: {
      "gen_ai.request.model": options.model,
      "gen_ai.usage.input_tokens": usage && usage.input + usage.cacheRead + usage.cacheWrite,
      "gen_ai.usage.output_tokens": usage?.output,
      "workflow.step": step,
      "workflow.phase": phase,
    },
  };
}
