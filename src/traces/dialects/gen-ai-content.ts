// The three places where versions of the GenAI conventions keep messages.
import { groupBy } from "../../data/group-by.js";
import type { SpanLog } from "../span.js";
import type { TraceSpan } from "../spool.js";
import { type Attributes, asFields, asList, fieldsIn, flattenedList, parsed } from "../values.js";

/** Messages that `readMessages` takes. `output` is the model's first choice. */
export interface TracedContent {
  input: unknown[];
  output: Attributes[];
  tools: unknown;
}

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;

/** A span's attributes, with those of the events and log records that give its details. */
export function withDetails({ attributes, events = [], logs }: TraceSpan): Attributes {
  const details = [...events, ...logs].filter(({ name }) => name === "gen_ai.client.inference.operation.details");
  return Object.fromEntries([...details, { attributes }].flatMap((one) => Object.entries(one.attributes)));
}

export function contentOf(attributes: Attributes, logs: SpanLog[]): TracedContent {
  const [input, output] = [attributes["gen_ai.input.messages"], attributes["gen_ai.output.messages"]];
  const tools = attributes["gen_ai.tool.definitions"] ?? flattenedList(attributes, "llm.request.functions");
  if (input ?? output) return { input: asList(parsed(input)), output: asList(parsed(output)).map(fieldsIn), tools };
  const prompt = numbered(attributes, "gen_ai.prompt");
  if (prompt.length > 0) return { input: prompt, output: numbered(attributes, "gen_ai.completion"), tools };
  return { ...logged(logs), tools };
}

/** Traceloop's earlier form: `gen_ai.prompt.0.content`, with a list of parts as JSON text. */
function numbered(attributes: Attributes, prefix: string): Attributes[] {
  return flattenedList(attributes, prefix).map((message) => {
    const parts = asList(parsed(message.content));
    const isParts = parts.some((part) =>
      /^(text|image|image_url|tool_use|tool_result)$/.test(String(asFields(part).type)),
    );
    return {
      role: "assistant",
      ...message,
      content: isParts ? parts : message.content,
      tool_calls: flattenedList(message, "tool_calls").map((call) => ({ id: call.id, function: call })),
    };
  });
}

/** One log record for each message, and one for each choice. */
function logged(logs: SpanLog[]): Pick<TracedContent, "input" | "output"> {
  const records = once(logs).sort((a, b) => a.time - b.time || a.observed - b.observed);
  const bodyOf = ({ body }: SpanLog): Attributes => asFields(parsed(body));
  const choice = records
    .filter(({ name }) => name === "gen_ai.choice")
    .map(bodyOf)
    .find(({ index }) => !index);
  return {
    input: records.flatMap((log) => {
      const role = MESSAGE_EVENT.exec(log.name)?.[1];
      return role ? [{ role, ...bodyOf(log) }] : [];
    }),
    output: choice ? [{ ...asFields(choice.message), role: "assistant", finish_reason: choice.finish_reason }] : [],
  };
}

/**
 * Records have no id, and a conversation may hold one message twice. A choice is logged once, so its copies tell how
 * often the records were exported.
 */
function once(logs: SpanLog[]): SpanLog[] {
  const alike = [...groupBy(logs, (log) => JSON.stringify(log)).values()];
  const copies = alike.find(([{ name }]) => name === "gen_ai.choice")?.length ?? 1;
  const kept = new Set(alike.flatMap((same) => same.slice(0, Math.ceil(same.length / copies))));
  return logs.filter((log) => kept.has(log));
}
