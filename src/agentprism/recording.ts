import * as z from "zod";
import { groupBy } from "../data/group-by.js";
import type { Json } from "../data/json.js";
import { checkShape, errorShape, hasSortedKeys, limitsShape, usageShape } from "../data/shape.js";
import { callId } from "../model/request.js";
import type { HistoryEntry } from "../model/runner.js";
import { backendName } from "../model/spec.js";
import type { CallLog, LoggedAttempt } from "./call-log.js";
import type { CallRecord } from "./engine.js";

const index = z.int().nonnegative();
const text = z.string().optional();
const environmentShape = z.object({ git: z.object({ head: z.string(), dirtyDigest: z.string() }).optional() });

const recordingShape = z.object({
  runId: z.string(),
  workflowName: z.string(),
  startedAt: z.iso.datetime({ offset: true }).optional(),
  script: z.string(),
  args: z.custom<Json>().optional(),
  result: z.custom<Json>().optional(),
  effectiveCwd: z.string(),
  mainModel: text,
  environment: environmentShape.optional(),
  resume: z.object({ terminalEnvironment: environmentShape.optional() }).optional(),
  limits: limitsShape.optional(),
  callsAllocated: index.optional(),
  nestedWorkflows: z.boolean().optional(),
  argsUnreplayable: z.boolean().optional(),
  calls: z.array(
    z.object({
      index,
      scope: text,
      kind: z.enum(["agent", "checkpoint"]),
      hash: z.string(),
      inputsHash: text,
      label: text,
      outcome: z.enum(["result", "null", "error"]),
      origin: z.string(),
      error: errorShape.optional(),
      attempts: index.optional(),
      usage: usageShape.optional(),
      modelRequested: text,
      modelResolved: text,
      backendId: text,
      isolation: text,
      settlementOrdinal: index,
    }),
  ),
  journal: z.array(z.object({ index, scope: text, hash: z.string(), result: z.custom<Json>().optional() })),
  agents: z.array(
    z.object({
      callIndex: index.optional(),
      scope: text,
      phase: text,
      label: text,
      model: text,
      status: text,
      resultPreview: text,
      usage: usageShape.optional(),
      session: z.object({ backendId: text }).optional(),
      prompt: z.string(),
      history: z.array(z.object({ role: z.string(), kind: z.string(), text: z.string(), toolName: text })).optional(),
    }),
  ),
});

type RecordingFile = z.infer<typeof recordingShape>;

/** A manifest row, joined with its prompt, history and result. */
export interface RecordedCall extends CallRecord {
  settlementOrdinal: number;
  prompt?: string;
  history?: HistoryEntry[];
  result?: Json;
  /** Its `callId` in the run. `index` is its position among all the calls, nested ones included. */
  id: string;
  /** For a nested workflow's call: the start of its answer as text, which is all that a recording holds of it. */
  preview?: string;
  /** Its attempts, if `recordingRunner` saw them. */
  logged: LoggedAttempt[];
  nested?: boolean;
}

/** A completed AgentPrism run, with its calls in order. */
export interface Recording extends Omit<RecordingFile, "calls" | "journal" | "agents"> {
  calls: RecordedCall[];
  /** Whether a tool has sorted the file's keys. */
  sorted: boolean;
}

const RUN_AGAIN = "Run the workflow again and import the new run.";

/** Checks the content of AgentPrism's run file. A run that cannot be a baseline is an error that starts with `path`. */
export function parseRecording(file: Record<string, unknown>, path: string, log: CallLog = []): Recording {
  const refusal = refusalOf(file);
  if (refusal) throw new Error(`${path}: ${refusal}`);
  const damaged = (cause: string): Error =>
    new Error(`${path}: the recording is damaged: ${cause}. Use its .json.bak copy, or run the workflow again.`);
  const { calls, journal, agents, ...run } = checkShape(recordingShape, { journal: [], ...file }, damaged);

  const isOwn = ({ scope = run.runId }: { scope?: string }): boolean => scope === run.runId;
  const results = new Map(journal.filter(isOwn).map((entry) => [entry.index, entry]));
  const transcripts = new Map(agents.filter(isOwn).map((agent) => [agent.callIndex, agent]));
  const rows = calls.filter(isOwn).sort((a, b) => a.index - b.index);
  if (rows.length < (run.callsAllocated ?? 0)) {
    throw damaged(`its manifest lists ${rows.length} of ${run.callsAllocated} calls`);
  }
  const logged = log.filter((entry) => entry.event === "attempt");
  const attempts = groupBy(logged, ({ call }) => call);
  const joined = rows.map((row, position): RecordedCall => {
    if (row.index !== position) throw damaged(`its manifest does not list call ${position} exactly once`);
    const entry = results.get(position);
    if (row.outcome === "result" && (entry?.hash !== row.hash || entry.result === undefined)) {
      throw damaged(`its journal has no result for call ${position} (${row.label ?? row.kind})`);
    }
    const { prompt, phase, history } = transcripts.get(position) ?? {};
    const result = row.outcome === "result" ? entry?.result : undefined;
    const id = callId({ runId: run.runId, callIndex: position });
    return { ...row, id, logged: attempts.get(id) ?? [], prompt, phase, history, result };
  });
  // A nested call goes after the parent's call that came before it, and settles after all of those.
  const after = new Map<number, RecordedCall[]>();
  let [last, settled] = [-1, 0];
  for (const [position, agent] of agents.entries()) {
    if (isOwn(agent)) {
      last = Math.max(last, agent.callIndex ?? -1);
      settled = Math.max(settled, joined[last]?.settlementOrdinal ?? 0);
      continue;
    }
    const id = callId({ runId: agent.scope, callIndex: agent.callIndex });
    const order = attempts.has(id) ? logged.findLastIndex(({ call }) => call === id) : position;
    const row = nestedCall(agent, id, attempts.get(id) ?? [], settled + 1 - 1 / (order + 2));
    after.set(last, [...(after.get(last) ?? []), row]);
  }
  const all = [...(after.get(-1) ?? []), ...joined.flatMap((row) => [row, ...(after.get(row.index) ?? [])])];
  if (after.size > 0) {
    for (const [at, row] of all.entries()) row.index = at;
    for (const [at, row] of all.toSorted((a, b) => a.settlementOrdinal - b.settlementOrdinal).entries())
      row.settlementOrdinal = at + 1;
  }
  return { ...run, calls: all, sorted: hasSortedKeys(file) };
}

function nestedCall(
  agent: RecordingFile["agents"][number],
  id: string,
  logged: LoggedAttempt[],
  rank: number,
): RecordedCall {
  const { label, phase, prompt, history, usage, model, status, resultPreview: preview } = agent;
  const backendId = agent.session?.backendId;
  const { hash = "", options, result, error } = logged.at(-1) ?? {};
  const spec = backendId && model && backendName(model) !== backendId ? `${backendId}/${model}` : model;
  const isAnswered = logged.length > 0 ? !error : status === "done";
  return {
    ...{ index: 0, id, nested: true, logged, kind: "agent", origin: "runner", settlementOrdinal: rank },
    ...{ hash, label, phase, prompt, history, usage, backendId, preview, result, error },
    outcome: isAnswered ? "result" : error?.recoverable === false ? "error" : "null",
    attempts: logged.length || undefined,
    modelRequested: options ? options.model : spec,
    modelResolved: model,
  };
}

function refusalOf({ status, executionMode, calls }: Record<string, unknown>): string | undefined {
  if (executionMode) {
    return "this is an isolation artifact, not a recording of a real run. Use the run that it was made from.";
  }
  if (status === "paused") return "the run is paused, not completed. Resume it and import it again.";
  if (status === "running" || status === "pending") {
    return `the run is ${status}, not completed. Wait for it to end and import it again.`;
  }
  if (status !== "completed") return `the run's status is ${JSON.stringify(status)}, not completed. ${RUN_AGAIN}`;
  if (calls === undefined) {
    return `the recording is too old: engines before 0.20 wrote no call manifest. Upgrade AgentPrism. ${RUN_AGAIN}`;
  }
  return undefined;
}
