import { z } from "zod";
import type { Json } from "../data/json.js";
import { checkShape, errorShape, hasSortedKeys, limitsShape, usageShape } from "../data/shape.js";
import type { HistoryEntry } from "../model/runner.js";
import type { CallRecord } from "./engine.js";

const index = z.int().nonnegative();
const text = z.string().optional();
const environmentShape = z.object({ git: z.object({ head: z.string(), dirtyDigest: z.string() }).optional() });

const recordingShape = z.object({
  runId: z.string(),
  workflowName: z.string(),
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
}

/** A completed AgentPrism run, with its own calls in index order. */
export interface Recording extends Omit<RecordingFile, "calls" | "journal" | "agents"> {
  calls: RecordedCall[];
  /** Whether a tool has sorted the file's keys. */
  sorted: boolean;
}

const RUN_AGAIN = "Run the workflow again and import the new run.";

/** Checks the content of AgentPrism's run file. A run that cannot be a baseline is an error that starts with `path`. */
export function parseRecording(file: Record<string, unknown>, path: string): Recording {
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
  const joined = rows.map((row, position): RecordedCall => {
    if (row.index !== position) throw damaged(`its manifest does not list call ${position} exactly once`);
    const entry = results.get(position);
    if (row.outcome === "result" && (entry?.hash !== row.hash || entry.result === undefined)) {
      throw damaged(`its journal has no result for call ${position} (${row.label ?? row.kind})`);
    }
    const { prompt, phase, history } = transcripts.get(position) ?? {};
    return { ...row, prompt, phase, history, result: row.outcome === "result" ? entry?.result : undefined };
  });
  return { ...run, calls: joined, sorted: hasSortedKeys(file) };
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
