import { excerpt } from "../../data/excerpt.js";
import type { Json } from "../../data/json.js";
import { withoutImages } from "../../model/conversation.js";
import { redactor } from "../../secrets/secrets.js";
import type { Work } from "../trials/work.js";

const LONGEST = 8000;

/** For a request with a history, or the last of a conversation, its turns as they are logged. They take the place of the task's text. */
export function conversationExcerpt(work: Work, room: number): { task: ""; conversation: Json[] } | undefined {
  if (!("call" in work)) return undefined;
  const { instructions, tools, messages } = (work.turns?.at(-1) ?? work).call.options;
  if (!messages) return undefined;
  const turns = [
    ...(instructions ? [{ role: "system", content: instructions }] : []),
    ...(tools ? [{ role: "tools", content: tools.map(({ name }) => name).join(", ") }] : []),
    ...messages.map(({ role, content }) => ({
      role,
      content: content.map(withoutImages),
    })),
  ];
  return { task: "", conversation: excerpt(redactor()(turns) as Json[], Math.min(room, LONGEST)) };
}
