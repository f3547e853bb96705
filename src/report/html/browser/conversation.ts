import type { Child, Elements } from "./elements.js";

export type Conversation = ReturnType<typeof conversation>;

/** Draws turns, with their tool calls and results. A transcript may have any shape, so what is not known is shown as JSON. */
export function conversation({ el, json, isRecord }: Elements) {
  const text = (value: unknown): string => (typeof value === "string" ? value : json(value));

  function piece(part: unknown): Child {
    if (!isRecord(part)) return el("p", "", text(part));
    const { type, name, isError } = part;
    if (type === "text") return el("p", "", text(part.text));
    if (["toolCall", "tool_call", "tool_use"].includes(String(type)))
      return el("pre", "", el("b", "", `calls ${text(name)}`), " ", text(part.arguments ?? part.input));
    if (["toolResult", "tool_result"].includes(String(type)))
      return el("pre", "", el("b", "", isError ? "error" : "result"), " ", text(part.content));
    return el("pre", "", json(part));
  }

  function turn(entry: unknown): Child {
    if (!isRecord(entry) || typeof entry.role !== "string")
      return el("div", "turn", el("b", ""), el("div", "", piece(entry)));
    const { role, content, ...rest } = entry;
    const parts = [content ?? [], Object.keys(rest).length > 0 ? rest : []].flat();
    return el("div", role === "user" ? "turn user" : "turn", el("b", "", role), el("div", "", parts.map(piece)));
  }

  return (turns: unknown): Child => [turns].flat().map(turn);
}
