import type { TracedMessage, TracedPart } from "./traced-call.js";

type TracedToolCall = Extract<TracedPart, { type: "toolCall" }>;
type TracedToolResult = Extract<TracedPart, { type: "toolResult" }>;

/**
 * Messages in which each tool call has the id of its result. A trace may hold no id, or two different ones. Then, if a
 * turn has as many results left as calls, they are paired by the tool's name and otherwise in order.
 */
export function withPairedIds(messages: TracedMessage[]): TracedMessage[] {
  const turns: { calls: TracedToolCall[]; results: TracedToolResult[] }[] = [];
  for (const part of messages.flatMap(({ content }) => content)) {
    if (part.type === "toolCall" && turns.at(-1)?.results.length !== 0) turns.push({ calls: [], results: [] });
    if (part.type === "toolCall") turns.at(-1)?.calls.push(part);
    if (part.type === "toolResult") turns.at(-1)?.results.push(part);
  }
  const ids = new Map<TracedPart, string>();
  for (const turn of turns) {
    const isIn = (others: (TracedToolCall | TracedToolResult)[], id: string): boolean =>
      id !== "" && others.some((one) => one.id === id);
    const calls = turn.calls.filter(({ id }) => !isIn(turn.results, id));
    const results = turn.results.filter(({ id }) => !isIn(turn.calls, id));
    if (calls.length !== results.length) continue;
    for (const call of calls) {
      const at = results.findIndex(({ tool }) => tool === call.name);
      const [result] = results.splice(Math.max(at, 0), 1);
      const id = result?.id || call.id || `call_${ids.size / 2 + 1}`;
      if (result) ids.set(call, id).set(result, id);
    }
  }
  return messages.map((message) => ({
    ...message,
    content: message.content.map((part) => (ids.has(part) ? { ...part, id: ids.get(part) ?? "" } : part)),
  }));
}
