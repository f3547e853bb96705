import type { CacheMark, Message, Part, Thought } from "../model/conversation.js";
import type { RequestOptions } from "../model/runner.js";
import { withPairedIds } from "./tool-ids.js";
import { isLost, type TracedMessage, type TracedPart } from "./traced-call.js";
import { defined } from "./values.js";

const BETWEEN_INSTRUCTIONS = "\n\n";

/** A call's messages in a request's terms, with the cache marks that were on them. */
export function toMessages(
  traced: TracedMessage[],
): Pick<RequestOptions, "instructions"> & { messages: Message[]; marks: CacheMark[] } {
  const system = traced.flatMap(({ role, content }) => (role === "system" ? content : []));
  const instructions = textOf(system, BETWEEN_INSTRUCTIONS) || undefined;
  const marks = system.flatMap(({ mark }, at): CacheMark[] => {
    const characters =
      at < system.length - 1 ? textOf(system.slice(0, at + 1), BETWEEN_INSTRUCTIONS).length : undefined;
    return mark ? [defined({ after: "instructions", characters, ...mark })] : [];
  });
  // One shape for every provider: the results of a turn's tools are one message, and its text and calls another.
  const messages: Message[] = [];
  const thoughts: Thought[] = [];
  for (const { role: given, content, thoughts: own = [] } of withPairedIds(traced)) {
    if (given === "system") continue;
    thoughts.push(...own);
    for (const [at, { mark, tool: _tool, unsent: _unsent, ...part }] of content.entries()) {
      if (isLost(part)) continue;
      const role = part.type === "toolResult" ? "tool" : given === "tool" ? "user" : given;
      const last = messages.at(-1);
      const goesOn = last?.role === role && (at > 0 || part.type === "toolResult" || part.type === "toolCall");
      const message: Message = goesOn ? last : { role, content: [] };
      if (!goesOn) messages.push(message);
      message.content.push(part as Part);
      const pending = thoughts.splice(0);
      if (role === "assistant" && pending.length > 0) message.thoughts = [...(message.thoughts ?? []), ...pending];
      if (mark)
        marks.push({ after: "message", message: messages.length - 1, part: message.content.length - 1, ...mark });
    }
  }
  return { instructions, messages, marks };
}

/** The texts among some parts, joined. */
export function textOf(parts: TracedPart[], between: string): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join(between);
}
