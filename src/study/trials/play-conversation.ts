import type { BaselineCall } from "../../baseline/baseline.js";
import { type LoopTurn, type Turns, toolCallsIn } from "../../baseline/conversations.js";
import type { RunCall } from "../../baseline/run-call.js";
import type { Json } from "../../data/json.js";
import type { CacheMark, Message } from "../../model/conversation.js";
import { failureOf } from "../../replay/failure.js";
import { attemptCall, isolatedCall, type LiveSetting } from "../../replay/isolate-call.js";
import { liveRow } from "../../replay/replay-row.js";
import { isolationResult } from "../../replay/run-isolation.js";
import { describeDifference } from "../../scoring/fields/describe-difference.js";
import type { Fields } from "../../scoring/fields/field.js";
import { TOOL_CALL, TOOL_CALLS, toolCallsOf } from "../../scoring/fields/tool-calls.js";
import type { Difference, Score } from "../../scoring/score.js";
import { redactor } from "../../secrets/secrets.js";
import { conversationAnswer } from "./conversation-answer.js";
import {
  compareCalls,
  matchOf,
  type RecordedTool,
  type RequestedTool,
  recordedTools,
  untilUserSpeaks,
} from "./recorded-tools.js";
import type { Answered, TrialTerms, Work } from "./work.js";

type LiveTurn = RunCall & Pick<Message, "thoughts">;

/** Has a candidate, or the control, play a conversation. Each turn has the time that one call is given. */
export async function isolateConversation(
  { source: { baseline }, turns, candidate, requests }: Extract<Work, { call: unknown }> & { turns: Turns },
  setting: LiveSetting,
  { fields, onWaited }: TrialTerms,
): Promise<Pick<Answered, "calls" | "answer" | "failure" | "played" | "report">> {
  const asAsked = (call: BaselineCall): BaselineCall => {
    const { prompt, options, occurrence } = requests?.get(call) ?? call;
    return { ...call, prompt, options, occurrence };
  };
  const ended = await play(turns, { fields, asAsked }, async (request) => {
    const call = isolatedCall(request, candidate, setting);
    const started = performance.now();
    const { thoughts } = await attemptCall(call, setting, { callIndex: request.index, signal: setting.signal });
    onWaited?.(performance.now() - started);
    return { ...call, thoughts };
  });
  const rows = ended.calls.map((call) => liveRow(call, baseline.calls[call.index]));
  return { ...ended, report: { ...isolationResult(baseline, ended.calls, []).report, calls: rows } };
}

/**
 * Has a model play a recorded conversation from its first request, with the recorded results for its tools. While it
 * does what each recorded turn did, it gets the recorded requests, and after that its own history. Each turn must use
 * up a recorded call, so a model that goes round in circles is stopped.
 */
async function play(
  turns: Turns,
  { fields, asAsked }: { fields: Fields | undefined; asAsked(call: BaselineCall): BaselineCall },
  ask: (request: BaselineCall) => Promise<LiveTurn>,
): Promise<Pick<Answered, "calls" | "answer" | "failure" | "played">> {
  const calls: LiveTurn[] = [];
  const made: RequestedTool[] = [];
  const notes: string[] = [];
  const byTurn = new Map<LoopTurn, RequestedTool[]>(turns.map((turn) => [turn, []]));
  let left = recordedTools(turns);
  let history: Message[] | undefined;

  function end(last: Json | undefined, departure?: Score) {
    const answers = [...byTurn].map(([{ call }, toolCalls]) => ({
      call,
      answer: toolCallsIn(call).length > 0 ? { toolCalls } : (last ?? null),
    }));
    const played = { turns: departure ? [] : answers, departure, notes: [...new Set(notes)] };
    return { calls, answer: conversationAnswer(made, last), played };
  }

  for (;;) {
    const due = left[0]?.turn ?? (turns.at(-1) as LoopTurn);
    if (left.length === 0 && toolCallsIn(due.call).length > 0) return end(undefined);
    const live = await ask(withThoughts(history ? withHistory(asAsked(due.call), history) : asAsked(due.call), calls));
    calls.push(live);
    const failure = failureOf(live);
    if (failure) return { calls, failure: { ...failure, message: `${failure.message} (in turn ${calls.length})` } };

    const asked = toolCallsOf(live.result) ?? [];
    made.push(...asked);
    const departure = (stray?: RequestedTool) => departureOf(turns, made, fields, { turn: calls.length, stray });
    if (asked.length === 0) return end(live.result ?? null, left.length > 0 ? departure() : undefined);
    if (!history && isAsRecorded(asked, untilUserSpeaks(left), fields)) {
      byTurn.set(due, asked);
      left = left.filter(({ turn }) => turn !== due);
      continue;
    }

    const open = untilUserSpeaks(left);
    const matched: RecordedTool[] = [];
    for (const toolCall of asked) {
      const match = matchOf(
        toolCall,
        open.filter((one) => left.includes(one)),
        fields,
      );
      if (!match) return end(undefined, departure(toolCall));
      left = left.filter((one) => one !== match);
      byTurn.get(match.turn)?.push(toolCall);
      matched.push(match);
    }
    const early = matched.find(({ turn }) => turn !== due);
    const awaited = [...matched, ...left].find(({ turn }) => turn === due);
    if (early && awaited)
      notes.push(
        `in another order: it called ${early.toolCall.name} before it had the result of ${awaited.toolCall.name}`,
      );
    if (left.length > 0 && matched.some(({ result }) => !result)) return end(undefined, departure());
    const userTurns = [...new Set(matched.map(({ turn }) => turn))]
      .filter((turn) => left.every((one) => one.turn !== turn))
      .flatMap(({ sequel }) => sequel?.after ?? []);
    history = [...(history ?? due.sequel?.before ?? []), ...exchange(live, matched, made.length), ...userTurns];
  }
}

/** Whether some calls do what the next recorded turn did, and are not more like those of a later one. */
function isAsRecorded(asked: RequestedTool[], left: RecordedTool[], fields: Fields | undefined): boolean {
  const due = left[0]?.turn;
  if (!due || compareCalls(due, toolCallsIn(due.call), asked, fields).outcome === "fail") return false;
  return asked.every((toolCall) => (matchOf(toolCall, left, fields)?.turn ?? due) === due);
}

/** A model's own turn, and the recorded results of its calls. The ids are of the one form that every provider takes. */
function exchange({ result }: LiveTurn, matched: RecordedTool[], count: number): Message[] {
  const idOf = (at: number): string => `own${String(count - at).padStart(6, "0")}`;
  const asked = (toolCallsOf(result) ?? []).map((one, at) => ({ type: "toolCall" as const, id: idOf(at), ...one }));
  return [
    { role: "assistant", content: asked },
    { role: "tool", content: matched.flatMap(({ result }, at) => (result ? { ...result, id: idOf(at) } : [])) },
  ];
}

/**
 * A request in which the turns that a model has `played` hold its own thoughts. It may be unable to read those of the
 * recorded model, and would not have them in production.
 */
function withThoughts(call: BaselineCall, played: LiveTurn[]): BaselineCall {
  const { messages } = call.options;
  if (!messages) return call;
  const calling = messages.filter(({ content }) => content.some(({ type }) => type === "toolCall"));
  const own = messages.map((message) => {
    const turn = calling.includes(message) ? played.at(calling.indexOf(message) - calling.length) : undefined;
    return turn ? { ...message, thoughts: turn.thoughts } : message;
  });
  return { ...call, options: { ...call.options, messages: own } };
}

/** A recorded request with other messages. A cache mark on one of the recorded ones moves to their end. */
function withHistory(call: BaselineCall, messages: Message[]): BaselineCall {
  const cacheMarks = call.options.cacheMarks?.map(
    (mark): CacheMark => (mark.after === "message" ? { after: "prompt", ttl: mark.ttl } : mark),
  );
  return { ...call, options: { ...call.options, messages, ...(cacheMarks && { cacheMarks }) } };
}

/** How the calls `made` fail, if they do. A `stray` call stopped the model, so the calls after it are not held against it. */
function departureOf(
  turns: Turns,
  made: RequestedTool[],
  fields: Fields | undefined,
  { turn, stray }: { turn: number; stray?: RequestedTool },
): Score | undefined {
  const recorded = turns.flatMap(({ call }) => toolCallsIn(call));
  const all = compareCalls(turns[0], recorded, made, fields).differences;
  if (!stray && all.length === 0) return undefined;
  const timesIn = (some: RequestedTool[]): number => some.filter(({ name }) => name === stray?.name).length;
  const differences: Difference[] =
    stray && timesIn(made) > timesIn(recorded)
      ? [{ path: `${TOOL_CALLS}[${made.indexOf(stray)}]`, field: TOOL_CALL, kind: "extra", answer: stray }]
      : all.filter(({ kind, field }) => !stray || kind !== "missing" || field !== TOOL_CALL);
  const [first] = redactor()(differences);
  const what = stray ? `its call of ${stray.name} matches no recorded call that is due` : "it left out a recorded call";
  const reason = `${first ? `${describeDifference(first)} ` : ""}(in turn ${turn}, ${what})`;
  return { outcome: "fail", fault: "fields", reason, differences, notes: [] };
}
