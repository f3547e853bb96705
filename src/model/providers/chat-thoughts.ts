import type { JsonObject } from "../../data/json.js";
import type { Thought } from "../conversation.js";
import type { Endpoint } from "./provider.js";

/** The fields in which compatible servers give what a model thought. */
export interface Thinks {
  reasoning_content?: string | null;
  reasoning_details?: JsonObject[] | null;
  tool_calls?: { extra_content?: Record<string, { thought_signature?: string } | undefined> }[] | null;
}

const WANTS_SIGNATURE = /gemini-(?![12])/i;
const WANTS_TEXT = /deepseek|kimi|mimo/i;
const GEMINI_FORMAT = "google-gemini-v1";
/** What Google documents for a tool call that Gemini did not make. */
const UNSIGNED = "skip_thought_signature_validator";

/** What a reply's message says that the model thought. */
export function thoughtsIn({ reasoning_content: text, reasoning_details: details, tool_calls }: Thinks): Thought[] {
  const signature = Object.values(tool_calls?.[0]?.extra_content ?? {})[0]?.thought_signature;
  return [
    ...(text ? [{ kind: "text" as const, text }] : []),
    ...(signature ? [{ kind: "gemini" as const, signature }] : []),
    ...(Array.isArray(details) ? details : []).map((block) => ({ kind: "openrouter" as const, block })),
  ];
}

/**
 * The fields that give a turn's thoughts back, on its message and on its first call. A model that demands thoughts, and
 * has none that it can read, gets a stand-in.
 */
export function thoughtFields(
  thoughts: Thought[],
  callId: string | undefined,
  model: string,
  { service }: Endpoint,
): { message?: object; call?: object } {
  const details = thoughts.flatMap((thought) => (thought.kind === "openrouter" ? [thought.block] : []));
  if (WANTS_SIGNATURE.test(model)) {
    if (!callId) return {};
    const own = details.filter(({ format }) => format === GEMINI_FORMAT);
    const signed = own.find(({ data }) => data);
    const signature = thoughts.find((thought) => thought.kind === "gemini")?.signature ?? signed?.data ?? UNSIGNED;
    if (service !== "openrouter") return { call: { extra_content: { google: { thought_signature: signature } } } };
    // OpenRouter finds a signature's call by its id.
    const detail = { type: "reasoning.encrypted", format: GEMINI_FORMAT, index: 0, ...signed, data: signature };
    return { message: { reasoning_details: [...own.filter((block) => block !== signed), { ...detail, id: callId }] } };
  }
  const text = thoughts.find((thought) => thought.kind === "text")?.text ?? details.map((one) => one.text).join("");
  return {
    message: {
      ...(service === "openrouter" && details.length > 0 && { reasoning_details: details }),
      // Some of these servers take an empty text for a missing one.
      ...(WANTS_TEXT.test(model) && { reasoning_content: text || " " }),
    },
  };
}
