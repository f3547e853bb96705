import { canonicalJson } from "../data/json.js";
import type { Part } from "../model/conversation.js";
import { isJsonText } from "./lacks.js";
import { type Lost, lost, type TracedCall } from "./traced-call.js";

/** A trace's calls, given in order, with what one of them lost taken from another that holds it. */
export function restoredAcross(calls: TracedCall[]): TracedCall[] {
  const history = calls.flatMap(({ messages }) => messages).flatMap(({ content }) => content);
  const answered = new Map<string | undefined, TracedCall>();
  return calls.map((recorded) => {
    const given = withCalls(recorded, calls);
    const call = given.lostArguments ? { ...given, answer: given.answer.map((part) => asSent(part, history)) } : given;
    const whole = call.continues ? continued(call, answered.get(call.continues)) : call;
    answered.set(whole.responseId, whole);
    return whole;
  });
}

/** Some handlers keep only the text of an answer that called tools. The next turn's request holds the calls. */
function withCalls(call: TracedCall, all: TracedCall[]): TracedCall {
  const isCall = ({ type }: Part | Lost): boolean => type === "toolCall";
  // A framework may get a typed answer by way of a tool, and record it as text.
  const isTyped = call.answer.some((part) => part.type !== "text" || isJsonText(part.text));
  if (!/^tool.(calls?|use)$/.test(call.finish ?? "") || isTyped) return call;
  const { length } = call.messages;
  const asked = canonicalJson(call.messages);
  const next = all.find(
    ({ messages }) => messages[length]?.content.some(isCall) && canonicalJson(messages.slice(0, length)) === asked,
  );
  return { ...call, answer: next?.messages[length]?.content ?? [] };
}

/** A tool call as the next turn sent it back to the model. */
function asSent(part: Part | Lost, history: (Part | Lost)[]): Part | Lost {
  if (part.type !== "toolCall") return part;
  return history.find((one) => one.type === "toolCall" && one.id === part.id) ?? lost("the arguments of a tool call");
}

/** OpenAI puts the earlier response's input and output before the new input, without its instructions. */
function continued(call: TracedCall, earlier: TracedCall | undefined): TracedCall {
  if (!earlier?.answer.length || earlier.messages.length === 0 || earlier.lost.length > 0)
    return { ...call, lost: [...call.lost, "the earlier turns, which the provider stored"] };
  const own = Number(call.messages[0]?.beside === true);
  const turns = earlier.messages.filter(({ beside }) => !beside);
  return {
    ...call,
    messages: call.messages.toSpliced(own, 0, ...turns, {
      role: "assistant",
      content: earlier.answer,
      thoughts: earlier.thoughts,
    }),
  };
}
