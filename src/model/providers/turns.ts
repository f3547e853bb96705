import * as z from "zod";
import { sha256 } from "../../data/json.js";
import type { CacheMark, Image, Message, Part } from "../conversation.js";
import type { RequestOptions } from "../runner.js";
import { piecesOf } from "./cache-marks.js";
import type { AnsweredCall, Marked, PartOf, ProviderTurn, Shown } from "./provider.js";
import { sendableName } from "./tools.js";

const Images = z.array(z.object({ data: z.string(), mimeType: z.string() }));
/** Anthropic limits the characters of a tool call's id, and OpenAI its length. */
const CALL_ID = /^[\w-]{1,40}$/;
const MISTRAL = { model: /stral\b/i, callId: /^[a-z\d]{9}$/i };
/** By how their base64 starts. */
const IMAGE_TYPES = { "/9j/": "image/jpeg", iVBO: "image/png", R0lG: "image/gif", UklG: "image/webp" };

/** A request's conversation as any API takes it, whichever one recorded it. Throws if a part of it is missing. */
export function turnsOf(prompt: string, request: RequestOptions, marks: CacheMark[]): ProviderTurn[] {
  const { messages = [], model = "" } = request;
  const images = Images.safeParse(request.images ?? []).data;
  if (!images) throw new Error("its images must be a list of { data, mimeType }, with data in base64");
  const turns: ProviderTurn[] =
    messages.length > 0
      ? withResults(withMarks(messages, marks), MISTRAL.model.test(model) ? MISTRAL.callId : CALL_ID)
      : [{ role: "user", content: piecesOf(prompt, marks, "prompt") }];
  if (images.length === 0) return turns;
  const last = turns.findLast((turn) => turn.role === "user");
  if (!last) throw new Error("it has images, but no user message to hold them");
  last.content.unshift(...images.map(picture));
  return turns;
}

type MarkedMessage = Omit<Message, "content"> & { content: (Part & Marked)[] };

function withMarks(messages: Message[], marks: CacheMark[]): MarkedMessage[] {
  const marked: MarkedMessage[] = messages.map((message) => ({ ...message, content: [...message.content] }));
  for (const cache of marks) {
    if (cache.after !== "message" && cache.after !== "prompt") continue;
    const { message = -1, part = -1 } = cache.after === "message" ? cache : {};
    const content = marked.at(message)?.content ?? [];
    const last = content.at(part);
    if (last) content.splice(part, 1, { ...last, cache });
  }
  return marked;
}

function withResults(messages: MarkedMessage[], validId: RegExp): ProviderTurn[] {
  const results = messages.flatMap(({ content }) => content.filter((part) => part.type === "toolResult"));
  const ids = new Set<string>();
  const turns: ProviderTurn[] = [];
  for (const [index, { role, content, thoughts = [] }] of messages.entries()) {
    if (role !== "assistant") {
      const shown = content.flatMap((part): Shown[] => {
        if (part.type === "toolCall") throw new Error(`a ${role} message holds a tool call`);
        return part.type === "toolResult" ? [] : [part.type === "image" ? picture(part) : part];
      });
      if (shown.length > 0) turns.push({ role: "user", content: shown });
      continue;
    }
    // The Responses API records the text and each call of one turn as messages of their own.
    const previous = messages[index - 1]?.role === "assistant" ? turns.at(-1) : undefined;
    const turn: ProviderTurn = previous?.role === "assistant" ? previous : { role, thoughts: [], texts: [], calls: [] };
    turn.thoughts.push(...thoughts);
    for (const part of content) {
      turn.cache ??= part.cache;
      if (part.type === "image") throw new Error("an assistant message holds an image, which neither API takes");
      if (part.type === "text" && part.text.trim()) turn.texts.push(part.text);
      if (part.type !== "toolCall") continue;
      // Some servers give every call the same id, so a result belongs to the first call that still lacks one.
      const at = results.findIndex(({ id }) => id === part.id);
      const [result] = at < 0 ? [] : results.splice(at, 1);
      if (!result) throw new Error(`its history has no result for the call "${part.id}" of ${part.name}`);
      const id = validId.test(part.id) && !ids.has(part.id) ? part.id : sha256(`${ids.size} ${part.id}`).slice(0, 9);
      ids.add(id);
      const images = result.images?.map(picture) ?? [];
      turn.calls.push({ ...part, id, name: sendableName(part.name), result: { ...result, images } });
    }
    if (turn !== previous && turn.texts.length + turn.calls.length > 0) turns.push(turn);
  }
  if (results[0]) throw new Error(`its history has a tool result for "${results[0].id}", but not that call`);
  return turns;
}

function picture({ data, url, mimeType, cache }: Image & Marked): Shown {
  if (!data && url) return { type: "image", url, cache };
  const type = imageType(data ?? "", mimeType);
  if (!data || !type) throw new Error("an image has neither a URL nor data of a known type");
  return { type: "image", url: `data:${type};base64,${data}`, cache };
}

/** An image's stated type, or else the one that its data shows. */
export function imageType(base64: string, stated?: string): string | undefined {
  if (stated && stated !== "image/*") return stated;
  return Object.entries(IMAGE_TYPES).find(([start]) => base64.startsWith(start))?.[1];
}

/** Content that is one unmarked text as that text, which every server takes, and any other as a list of parts. */
export function plainOr<T>(content: Shown[], toPart: (shown: Shown) => T): string | T[] {
  const [first] = content;
  return content.length === 1 && first?.type === "text" && !first.cache ? first.text : content.map(toPart);
}

/** A tool's result as what the model is shown, its mark last. */
export function shownResult({ content, images, cache }: AnsweredCall["result"]): Shown[] {
  const shown: Shown[] = content.trim() || images.length === 0 ? [{ type: "text", text: content }, ...images] : images;
  return shown.map((part, at) => (at === shown.length - 1 ? { ...part, cache } : part));
}

/** A recorded call's arguments as JSON text. Text is what a model wrote that did not parse. */
export function argumentsText(call: PartOf<"toolCall">): string {
  return typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments);
}
