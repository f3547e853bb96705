import type { Answer } from "./provider.js";

const ENDINGS: [Answer["ending"], RegExp][] = [
  ["complete", /^(stop|stop_sequence|eos|eos_token|end_turn|completed?|tool_calls?|tool_use|function_call)$/i],
  ["truncated", /^(length|max_(output_)?tokens|model_length|model_context_window_exceeded)$/i],
  ["off-schema", /malformed_function_call$|^schema_enforcement_failed$/i],
  ["refused", /^(content.filter.*|refusal|safety|sensitive|recitation|prohibited_content|guardrail_intervened)$/i],
];

/** What a finish reason means, if it is one that some provider is known to give. */
export function endingOf(reason: unknown): Answer["ending"] | undefined {
  return ENDINGS.find(([, names]) => names.test(String(reason)))?.[0];
}
