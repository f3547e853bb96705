import { isRecord, type JsonObject } from "../../data/json.js";
import type { HistoryEntry, RunOptions } from "../../model/runner.js";
import type { AcpRunner, SessionUpdate } from "./sdk-types.js";

/** What only the ACP runner's events tell of one call. */
interface CallEvents {
  /** The call's history, with the arguments of its tool calls. */
  withArguments(history: HistoryEntry[]): HistoryEntry[];
  /** The tokens of each request that it made. */
  readonly totals: number[];
  stop(): void;
}

/** Listens to the call that is about to be made with these options. */
export function callEvents(acp: Pick<AcpRunner, "on">, { runId, callIndex }: RunOptions): CallEvents {
  const calls: { args?: JsonObject }[] = [];
  const byId = new Map<string | undefined, { args?: JsonObject }>();
  const totals: number[] = [];
  const stop = acp.on?.("session_update", ({ update, ...source }: SessionUpdate) => {
    if (source.runId !== runId || source.callIndex !== callIndex) return;
    // An update that repeats the last one, as one for a rate limit does, is no new request.
    if (update.sessionUpdate === "usage_update" && update.used && update.used !== totals.at(-1))
      totals.push(update.used);
    if (update.sessionUpdate === "tool_call") {
      const started = {};
      calls.push(started);
      byId.set(update.toolCallId, started);
    }
    const call = byId.get(update.toolCallId);
    if (call && isRecord(update.rawInput)) call.args = update.rawInput as JsonObject;
  });
  return {
    totals,
    stop: () => typeof stop === "function" && stop(),
    // The history has one entry for each `tool_call` event, in order.
    withArguments(history) {
      let position = 0;
      return history.map(({ role, kind, text, toolName, args }) =>
        kind === "toolCall" ? { role, kind, text, toolName, args, ...calls[position++] } : { role, kind, text },
      );
    },
  };
}
