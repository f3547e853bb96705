import { canonicalJson } from "../data/json.js";
import type { Message, Part, ToolCallsAnswer } from "../model/conversation.js";
import type { BaselineCall } from "./baseline.js";

type ToolResult = Extract<Part, { type: "toolResult" }>;

/** One model call of a recorded tool loop. */
export interface LoopTurn {
  call: BaselineCall;
  /** What the loop's next request shows of it. Absent for an answer in text, and where the recording ends. */
  sequel?: Sequel;
}

/** The turns of one conversation. */
export type Turns = [LoopTurn, ...LoopTurn[]];

/** The messages of a request, parted at the last turn that called tools. */
interface Sequel {
  before: Message[];
  toolCalls: ToolCallsAnswer["toolCalls"];
  /** One for each call, in the same order. */
  results: ToolResult[];
  /** What the app or the user added after the results. */
  after: Message[];
}

/**
 * Groups the calls of one run into conversations: the turns of a tool loop, up to the model's next answer in text. Any
 * other call stands alone. A loop is parted where its step or its model changes, since each is swapped by itself, and
 * around a turn that cannot be tested.
 */
export function conversationsIn(calls: BaselineCall[]): Turns[] {
  const conversations: Turns[] = [];
  const awaiting = new Map<LoopTurn, Turns>();
  for (const call of calls) {
    const turn = { call };
    const sequel = sequelIn(call.options.messages ?? []);
    const previous = sequel && turnBefore(call, sequel, [...awaiting.keys()]);
    const continued = previous && isSameCase(previous.call, call) ? awaiting.get(previous) : undefined;
    if (previous) {
      previous.sequel = sequel;
      awaiting.delete(previous);
    }
    const turns: Turns = continued ?? [turn];
    if (continued) turns.push(turn);
    else conversations.push(turns);
    if (toolCallsIn(call).length > 0) awaiting.set(turn, turns);
  }
  return conversations;
}

/** The tools that a model asked for, if it was offered any. */
export function toolCallsIn({
  options,
  result,
}: Pick<BaselineCall, "options" | "result">): ToolCallsAnswer["toolCalls"] {
  const { toolCalls } = (result ?? {}) as Partial<ToolCallsAnswer>;
  return options.tools?.length && Array.isArray(toolCalls) ? toolCalls : [];
}

function sequelIn(messages: Message[]): Sequel | undefined {
  const at = messages.findLastIndex(({ role }) => role === "assistant");
  const asked = messages[at]?.content.filter((part) => part.type === "toolCall") ?? [];
  const later = messages.slice(at + 1);
  const given = later.flatMap(({ content }) => content).filter((part) => part.type === "toolResult");
  // Some providers give all the calls of a turn one id.
  const take = (id: string): ToolResult[] => {
    const found = given.findIndex((result) => result.id === id);
    return found < 0 ? [] : given.splice(found, 1);
  };
  const results = asked.flatMap(({ id }) => take(id));
  if (asked.length === 0 || results.length < asked.length) return undefined;
  const toolCalls = asked.map(({ name, arguments: given }) => ({ name, arguments: given })) as Sequel["toolCalls"];
  return { before: messages.slice(0, at), toolCalls, results, after: later.filter(({ role }) => role !== "tool") };
}

/** An app may trim its history, or fill in a call's defaults, so either of the two is enough to know a turn by. */
function turnBefore(
  { prompt }: BaselineCall,
  { before, toolCalls }: Sequel,
  awaiting: LoopTurn[],
): LoopTurn | undefined {
  const names = (some: Sequel["toolCalls"]): string => canonicalJson(some.map(({ name }) => name));
  const named = awaiting.filter(({ call }) => names(toolCallsIn(call)) === names(toolCalls));
  const hasCalls = ({ call }: LoopTurn): boolean => canonicalJson(toolCallsIn(call)) === canonicalJson(toolCalls);
  const withHistory = named.filter(({ call }) =>
    call.options.messages
      ? canonicalJson(call.options.messages.map(({ content }) => content)) ===
        canonicalJson(before.map(({ content }) => content))
      : before.length === 1 && before[0]?.content.some((part) => part.type === "text" && part.text === call.prompt),
  );
  return (
    withHistory.findLast(hasCalls) ??
    withHistory.at(-1) ??
    named.findLast((turn) => turn.call.prompt === prompt && hasCalls(turn))
  );
}

function isSameCase(previous: BaselineCall, next: BaselineCall): boolean {
  const isTestable = [previous, next].every(({ untestable, outcome }) => !untestable && outcome === "result");
  return isTestable && previous.step === next.step && previous.options.model === next.options.model;
}
