import type OpenAI from "openai";
import type { JsonObject } from "../../data/json.js";
import { readUsage } from "./billing.js";
import { breakpoint, cachesOnlyMarks, takesBreakpoints } from "./cache-marks.js";
import { endingOf } from "./endings.js";
import type { Api, ProviderReply, ProviderTurn, Shown } from "./provider.js";
import { argumentsText, plainOr, shownResult } from "./turns.js";

type ResponsesBody = Partial<Omit<OpenAI.Responses.Response, "error">> & { error?: unknown };

const LACKS = ["topK", "stop", "seed", "frequencyPenalty", "presencePenalty", "thinking"];
const REASONS = /^(gpt-[5-9]|o\d)/;
const LAST_EVENTS = ["response.completed", "response.incomplete", "response.failed"];

/** OpenAI's Responses API. */
export const responsesApi: Api = {
  takes: (setting) => !LACKS.includes(setting),
  caches: (model, { service }) => service !== "openrouter" && takesBreakpoints(model),

  async send(question, client, options) {
    const { model, system, turns, schema, tools, toolChoice, settings, stream } = question;
    // One runner may use both APIs. What its `body` says in the words of Chat Completions is in `settings` too.
    const { reasoning_effort: _effort, max_tokens: _old, max_completion_tokens: _cap, ...body } = options.body ?? {};
    const format = schema
      ? { type: "json_schema", name: "answer", strict: true, schema }
      : settings.json && { type: "json_object" };
    // JSON mode looks for the word "JSON" in the input, and not in the instructions, which can hold no mark either.
    const instructions = system && contentOf(system);
    const asInput = instructions && (typeof instructions !== "string" || (settings.json && !schema));
    const include = [
      ...(question.logprobs ? ["message.output_text.logprobs"] : []),
      ...(tools && REASONS.test(model) && !question.withoutThoughts ? ["reasoning.encrypted_content"] : []),
    ];
    const request = {
      max_output_tokens: settings.maxTokens,
      temperature: settings.temperature,
      top_p: settings.topP,
      parallel_tool_calls: settings.parallelToolCalls,
      // Unlike Chat Completions, this API takes a tool for strict unless it says otherwise.
      tools: tools?.map((tool) => ({ type: "function", ...tool, strict: tool.strict ?? false })),
      tool_choice: typeof toolChoice === "object" ? { type: "function", ...toolChoice } : toolChoice,
      include: include.length > 0 ? include : undefined,
      ...cachesOnlyMarks(question),
      store: false,
      ...body,
      ...(settings.reasoningEffort && { reasoning: { ...Object(body.reasoning), effort: settings.reasoningEffort } }),
      ...(format && { text: { ...Object(body.text), format } }),
      model,
      ...(instructions && !asInput && { instructions }),
      input: [...(asInput ? [{ role: "system", content: instructions }] : []), ...turns.flatMap(itemsOf)],
      stream: stream || undefined,
    };
    const { default: Client } = await import("openai");
    // `responses.create` goes on to read the body, which is left to the caller.
    return new Client(client).post("/responses", { body: request }).asResponse();
  },

  assemble(given): ResponsesBody {
    const events = given as OpenAI.Responses.ResponseStreamEvent[];
    const last = events.findLast(({ type }) => LAST_EVENTS.includes(type));
    if (!last || !("response" in last)) {
      return { error: events.find(({ type }) => type === "error") ?? "the stream ended before the reply did" };
    }
    // Some servers do not repeat the items at the end.
    const items = events.flatMap((event) => (event.type === "response.output_item.done" ? [event.item] : []));
    return { ...last.response, output: last.response.output?.length ? last.response.output : items };
  },

  read(body): ProviderReply {
    const { output, status, incomplete_details, model, usage, service_tier, error }: ResponsesBody = Object(body);
    const reply = { usage: readUsage(usage, "within", service_tier), model };
    if (error || !Array.isArray(output))
      return { ...reply, ending: "error", error: error || "the reply holds no message" };
    const reason = incomplete_details?.reason ?? status ?? null;
    const ending = endingOf(reason);
    if (!ending) return { ...reply, ending: "error", error: `it ended as ${JSON.stringify(reason)}` };
    // Commentary is what a model says while it works, ahead of its answer.
    const messages = output.filter((item) => item.type === "message");
    const final = messages.filter(({ phase }) => phase !== "commentary");
    const parts = (final.length > 0 ? final : messages).flatMap(({ content }) => content);
    const refusal = parts.find((part) => part.type === "refusal");
    const text = parts.map((part) => (part.type === "output_text" ? part.text : "")).join("");
    const calls = output.filter((item) => item.type === "function_call");
    const logprobs = parts.flatMap((part) => (part.type === "output_text" && part.logprobs) || []);
    const thoughts = output
      .filter((item) => item.type === "reasoning" && item.encrypted_content)
      .map((item: object) => ({ kind: "responses" as const, block: item as JsonObject }));
    return {
      ...reply,
      ending: refusal ? "refused" : ending,
      text: refusal?.refusal ?? text,
      calls,
      thoughts,
      logprobs,
    };
  },
};

function contentOf(content: Shown[]): string | object[] {
  return plainOr(content, (part) => ({
    ...(part.type === "text"
      ? { type: "input_text", text: part.text }
      : { type: "input_image", image_url: part.url, detail: "auto" }),
    ...breakpoint(part),
  }));
}

function itemsOf(turn: ProviderTurn): object[] {
  if (turn.role === "user") return [{ role: "user", content: contentOf(turn.content) }];
  const { thoughts, texts, calls } = turn;
  return [
    ...thoughts.flatMap((thought) => (thought.kind === "responses" ? [thought.block] : [])),
    ...texts.map((content) => ({ role: "assistant", content })),
    ...calls.map((call) => ({
      type: "function_call",
      call_id: call.id,
      name: call.name,
      arguments: argumentsText(call),
    })),
    ...calls.map(({ id, result }) => ({
      type: "function_call_output",
      call_id: id,
      output: contentOf(shownResult(result)),
    })),
  ];
}
