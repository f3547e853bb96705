import { cutShared, excerpt } from "../../data/excerpt.js";
import type { Json } from "../../data/json.js";
import { withoutImages } from "../../model/conversation.js";
import { redactor } from "../../secrets/secrets.js";
import type { Recorded } from "../trials/work.js";

const LONGEST = 8000;

/** For a request with a history, or the last of a conversation, its turns as they are logged. They take the place of the task's text. */
export function conversationExcerpt(
  work: Recorded,
  others: string[],
  room: number,
): { task: ""; conversation: Json[] } | undefined {
  const turns = turnsOf(work);
  if (!turns) return undefined;
  const [whole, length] = [redactor()(turns), Math.min(room, LONGEST)];
  if (excerpt(whole, length) === whole) return { task: "", conversation: whole };
  const ownParts = JSON.stringify(whole, (_, value) =>
    typeof value === "string" ? cutShared(value, others, length / 4) : value,
  );
  return { task: "", conversation: excerpt(JSON.parse(ownParts), length) };
}

/** The same turns, whole. */
export function turnsOf({ call, turns }: Recorded): Json[] | undefined {
  const { instructions, tools, messages } = (turns?.at(-1)?.call ?? call)?.options ?? {};
  if (!messages) return undefined;
  return [
    ...(instructions ? [{ role: "system", content: instructions }] : []),
    ...(tools ? [{ role: "tools", content: tools.map(({ name }) => name).join(", ") }] : []),
    ...messages.map(({ role, content }) => ({ role, content: content.map(withoutImages) })),
  ] as Json[];
}
