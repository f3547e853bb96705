import type Anthropic from "@anthropic-ai/sdk";
import { isRecord, type JsonObject } from "../../data/json.js";
import { readUsage } from "./billing.js";
import { cacheControl } from "./cache-marks.js";
import { endingOf } from "./endings.js";
import type { Api, ProviderReply, ProviderTurn, Question, Shown } from "./provider.js";
import { ROOM_TO_THINK } from "./settings.js";
import { plainOr, shownResult } from "./turns.js";

type Block = {
  type: string;
  text?: string;
  name?: string;
  input?: unknown;
  thinking?: string;
  signature?: string;
  cache_control?: object;
};
type MessagesBody = Partial<Omit<Anthropic.Message, "content">> & { content?: Block[]; error?: unknown };

const LACKS = ["seed", "frequencyPenalty", "presencePenalty", "json"];
/** Stands first where a conversation opens with the assistant, or has only a system prompt. */
const OPENING = "(The conversation begins.)";

/** Anthropic's Messages API. */
export const messagesApi: Api = {
  marksErrors: true,
  takes: (setting) => !LACKS.includes(setting),
  caches: () => true,

  async send(question, client, { body }) {
    const { model, system, turns, schema, tools, afterTools, settings, stream } = question;
    const { reasoningEffort: effort, thinking, thinkingBudget } = settings;
    const output = {
      ...Object(body?.output_config),
      ...(effort && { effort: effort === "none" ? undefined : effort }),
      ...(schema && { format: { type: "json_schema", schema } }),
    };
    const request = {
      max_tokens: settings.maxTokens ?? ROOM_TO_THINK,
      temperature: settings.temperature,
      top_p: settings.topP,
      top_k: settings.topK,
      stop_sequences: settings.stop,
      ...(thinkingBudget && { thinking: { type: "enabled", budget_tokens: thinkingBudget } }),
      tools: tools?.map(({ parameters, ...tool }, at) => ({
        ...tool,
        input_schema: parameters,
        ...(at === tools.length - 1 && cacheControl(afterTools)),
      })),
      tool_choice: choiceOf(question),
      ...body,
      ...((thinking || effort === "none") && { thinking: { type: thinking ?? "disabled" } }),
      output_config: Object.values(output).some(Boolean) ? output : undefined,
      model,
      ...(system && { system: plainOr(system, blockOf) }),
      messages: messagesOf(turns),
      stream: stream || undefined,
    };
    const { default: Client } = await import("@anthropic-ai/sdk");
    return new Client(client).messages.create(request as Anthropic.MessageCreateParams).asResponse();
  },

  assemble(events): MessagesBody {
    let start: MessagesBody = {};
    let end: MessagesBody = { usage: undefined };
    const blocks = new Map<number, Block & { json?: string }>();
    for (const event of events as Anthropic.RawMessageStreamEvent[]) {
      if (event.type === "message_start") start = event.message;
      if (event.type === "content_block_start") blocks.set(event.index, { ...event.content_block });
      if (event.type === "content_block_delta") {
        const block = blocks.get(event.index) ?? { type: "unknown" };
        if (event.delta.type === "text_delta") block.text = (block.text ?? "") + event.delta.text;
        if (event.delta.type === "thinking_delta") block.thinking = (block.thinking ?? "") + event.delta.thinking;
        if (event.delta.type === "signature_delta") block.signature = event.delta.signature;
        if (event.delta.type === "input_json_delta") block.json = (block.json ?? "") + event.delta.partial_json;
      }
      // Only this event has the final counts: usage without it would be too low.
      if (event.type === "message_delta") {
        const counts = Object.entries(event.usage ?? {}).filter(([, count]) => count !== null);
        end = { ...event.delta, usage: { ...start.usage, ...Object.fromEntries(counts) } as Anthropic.Usage };
      }
    }
    const content = [...blocks.values()].map(({ json, ...block }) => ({ ...block, input: json || block.input }));
    return { ...start, ...end, content };
  },

  read(body): ProviderReply {
    const { content, error, model, stop_reason, stop_details, usage: billed }: MessagesBody = Object(body);
    const usage = readUsage(billed, "apart", billed?.speed === "fast" ? "fast" : billed?.service_tier);
    if (error || !Array.isArray(content))
      return { ending: "error", error: error || "the reply holds no message", usage };
    const ending = endingOf(stop_reason);
    if (!ending) return { ending: "error", error: `its stop reason is ${JSON.stringify(stop_reason ?? null)}`, usage };
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    const calls = content
      .filter(({ type }) => type === "tool_use")
      .map(({ name = "", input }) => ({ name, arguments: input }));
    const thoughts = content
      .filter(({ type, signature }) => signature || type === "redacted_thinking")
      .map((block) => ({ kind: "anthropic" as const, block: block as JsonObject }));
    return { ending, text: text || (stop_details?.explanation ?? ""), calls, thoughts, usage, model };
  },
};

function choiceOf({ toolChoice, settings }: Question): object | undefined {
  if (toolChoice === "none") return { type: "none" };
  const oneAtATime = settings.parallelToolCalls === false && { disable_parallel_tool_use: true };
  if (typeof toolChoice === "object") return { type: "tool", name: toolChoice.name, ...oneAtATime };
  return toolChoice || oneAtATime ? { type: toolChoice === "required" ? "any" : "auto", ...oneAtATime } : undefined;
}

/** Roles must alternate, the user's first, with tool results at the head of the user's message and no blank text. */
function messagesOf(turns: ProviderTurn[]): object[] {
  const messages: { role: ProviderTurn["role"]; content: Block[] }[] = [];
  const add = (role: ProviderTurn["role"], blocks: Block[]): void => {
    const content = blocks.filter(({ type, text }) => type !== "text" || text?.trim());
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) messages.push({ role, content });
  };
  for (const turn of turns) {
    if (turn.role === "user") {
      add("user", turn.content.map(blockOf));
      continue;
    }
    const { thoughts, texts, calls } = turn;
    const uses = calls.map(({ id, name, arguments: input }) => ({
      type: "tool_use",
      id,
      name,
      input: isRecord(input) ? input : { value: input },
    }));
    const said = [...texts.map((text) => ({ type: "text", text })), ...uses];
    Object.assign(said.at(-1) ?? {}, cacheControl(turn));
    const thought = thoughts.flatMap((one) => (one.kind === "anthropic" ? [one.block as Block] : []));
    add("assistant", [...thought, ...said]);
    add(
      "user",
      calls.map(({ id, result }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: plainOr(shownResult({ ...result, cache: undefined }), blockOf),
        is_error: result.isError,
        ...cacheControl(result),
      })),
    );
  }
  if (messages[0]?.role !== "user") messages.unshift({ role: "user", content: [{ type: "text", text: OPENING }] });
  return messages.map(({ role, content }) => ({
    role,
    content: (content.length === 1 && !content[0]?.cache_control && content[0]?.text) || content,
  }));
}

function blockOf(shown: Shown): Block & { source?: object } {
  if (shown.type === "text") return { type: "text", text: shown.text, ...cacheControl(shown) };
  const [head, media_type] = /^data:([^;,]+)[^,]*;base64,/.exec(shown.url) ?? [];
  const source = head
    ? { type: "base64", media_type, data: shown.url.slice(head.length) }
    : { type: "url", url: shown.url };
  return { type: "image", source, ...cacheControl(shown) };
}
