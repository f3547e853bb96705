// How a model was asked to sample and think, in every provider's and framework's spelling.
import type { Settings } from "../../model/conversation.js";
import { type Attributes, asFields, asNumber, asText, defined, snakeKeys, unpacked } from "../values.js";

/** The settings among a request's fields, whose names are in snake case. */
export function readSettings(fields: Attributes): Settings {
  const stop = [fields.stop_sequences ?? fields.stop].flat().flatMap((one) => asText(one) ?? []);
  const cap = asNumber(fields.max_tokens ?? fields.max_output_tokens ?? fields.max_completion_tokens) ?? 0;
  const isSerial = asFields(fields.tool_choice).disable_parallel_tool_use;
  const parallel = typeof isSerial === "boolean" ? !isSerial : fields.parallel_tool_calls;
  return defined({
    temperature: asNumber(fields.temperature),
    topP: asNumber(fields.top_p),
    topK: asNumber(fields.top_k),
    maxTokens: cap > 0 ? cap : undefined,
    stop: stop.length > 0 ? stop : undefined,
    seed: asNumber(fields.seed),
    frequencyPenalty: asNumber(fields.frequency_penalty),
    presencePenalty: asNumber(fields.presence_penalty),
    parallelToolCalls: typeof parallel === "boolean" ? parallel : undefined,
    ...thinkingOf(fields),
  });
}

function thinkingOf(fields: Attributes): Settings {
  const given = unpacked(fields.thinking ?? fields.thinking_config);
  const thinking = typeof given === "string" ? { type: given } : snakeKeys(given);
  const reasoning = asFields(unpacked(fields.reasoning));
  const effort =
    fields.reasoning_effort ??
    reasoning.effort ??
    reasoning.level ??
    asFields(fields.output_config).effort ??
    fields.effort ??
    asText(thinking.thinking_level ?? fields.thinking_level)?.toLowerCase();
  // Google's budget is 0 for no thinking, and -1 for as much as the model likes.
  const budget = asNumber(
    thinking.budget_tokens ?? thinking.thinking_budget ?? fields.thinking_budget ?? reasoning.max_tokens,
  );
  // Traceloop records an empty list where none was given.
  const reasoningEffort = asText(effort)?.match(/^\w+$/)?.[0];
  if (thinking.type === "disabled" || budget === 0 || reasoning.enabled === false)
    return { reasoningEffort, thinking: "disabled" };
  if (budget && budget > 0) return { reasoningEffort, thinkingBudget: budget };
  if (thinking.type === "between_tools") return { reasoningEffort, thinking: thinking.type };
  return { reasoningEffort, thinking: (thinking.type ?? budget ?? reasoning.enabled) ? "adaptive" : undefined };
}

/** Fields with names such as `thinking.type`, as groups. */
export function grouped(dotted: Attributes): Attributes {
  const fields: Attributes = Object.create(null);
  for (const [key, value] of Object.entries(dotted)) {
    const [, group, name = ""] = /^(thinking|reasoning|output_config|text|choice)\.(.+)/.exec(key) ?? [];
    fields[group ?? key] = group ? { ...asFields(fields[group]), [name]: value } : value;
  }
  return fields;
}
