import { recordedAnswer } from "../baseline/run-call.js";
import type { CheckpointOptions, Routing } from "../baseline/run-settings.js";
import { WorkflowError } from "../data/errors.js";
import type { Json } from "../data/json.js";
import { callId, portableRequest, type Request } from "../model/request.js";
import type { RunOptions } from "../model/runner.js";
import { agentHash, checkpointHash } from "./call-hash.js";
import type { Engine, WorkflowRun } from "./engine.js";
import type { RecordedCall, Recording } from "./recording.js";
import { settlementOrder } from "./settlement.js";

/** What the script asked in the place of one recorded call. */
export interface Capture extends Request {
  /** Whether it gives the recorded hash. */
  proven: boolean;
  question?: CheckpointOptions;
}

/** A rerun of a recording's script on its recorded answers. */
export interface Rehearsal {
  run: WorkflowRun;
  /** By recorded index. */
  captures: Map<number, Capture>;
  /** The options of every call that the script made, recorded or not. */
  requests: RunOptions[];
}

/** What a rehearsal needs beside the recording. */
export interface Setting extends Routing {
  workflows?: Record<string, string>;
}

/** Runs a recording's script, serves each call its recorded outcome in recorded order, and captures the requests. */
export async function rehearse(recording: Recording, engine: Engine, setting: Setting): Promise<Rehearsal> {
  const { calls, effectiveCwd: cwd } = recording;
  const captures = new Map<number, Capture>();
  const requests: RunOptions[] = [];
  const attempted = new Map<string, RecordedCall>();
  const byId = new Map(calls.map((row) => [row.id, row]));
  const settle = settlementOrder();
  const serve = (row: RecordedCall): Promise<unknown> => settle(row.settlementOrdinal, recordedAnswer(row, cwd));
  const isOpen = (row: RecordedCall | undefined, kind: RecordedCall["kind"]): row is RecordedCall =>
    row?.kind === kind && !captures.has(row.index);

  const identify = (prompt: string, options: RunOptions): RecordedCall | undefined => {
    const { runId = "", callIndex, callHash, label } = options;
    const scope = /-nested\d+$/.exec(runId)?.[0] ?? "";
    const here = byId.get(callId({ runId: recording.runId + scope, callIndex }));
    if (isOpen(here, "agent") && (here.hash === callHash || here.prompt === prompt || here.label === label))
      return here;
    const open = calls.filter((row) => isOpen(row, "agent") && !row.nested === !scope);
    const same = open.find((row) => row.prompt === prompt) ?? open.find((row) => row.label === label);
    return same ?? (recording.nestedWorkflows ? open.find((row) => givesHash(row, options)) : undefined);
  };

  const run = async (prompt: string, options: RunOptions): Promise<unknown> => {
    requests.push(options);
    const row = attempted.get(callId(options)) ?? identify(prompt, options);
    if (!row) throw unrecorded(`the call "${options.label}"`);
    attempted.set(callId(options), row);
    if (row.nested && row.outcome === "result") row.result ??= previewed(row, options);
    const proven = row.hash ? options.callHash === row.hash || isReworded(row, options) : row.prompt === prompt;
    captures.set(row.index, { ...portableRequest(prompt, options, cwd), proven });
    return serve(row);
  };

  const checkpoints = calls.filter(({ kind }) => kind === "checkpoint");
  const confirm = async (prompt: string, question: CheckpointOptions): Promise<unknown> => {
    const hash = checkpointHash(prompt, question);
    const row = checkpoints.find((one) => one.hash === hash && isOpen(one, "checkpoint"));
    if (!row) throw unrecorded(`the checkpoint "${prompt}"`);
    captures.set(row.index, { prompt, options: {}, question, proven: true });
    return serve(row);
  };

  const { concurrency, agentRetries, maxAgents } = recording.limits ?? {};
  const exec = { concurrency, agentRetries, maxAgents, confirm };
  const options = { ...setting, runner: { run }, args: recording.args, cwd, exec };
  return { run: await engine.run(recording.script, options), captures, requests };
}

/** Whether only the wording differs, as a built-in helper's does: the recorded prompt then gives the recorded hash. */
function isReworded(row: RecordedCall, options: RunOptions): boolean {
  return /^(verify \d+|judge \d+\.\d+|completeness critic)$/.test(row.label ?? "") && givesHash(row, options);
}

/** Whether the recorded prompt gives the recorded hash with these options. */
export function givesHash({ prompt, modelRequested: model, phase, hash }: RecordedCall, options: RunOptions): boolean {
  const { mode, configOptions, tier, schema } = options;
  return prompt !== undefined && agentHash({ prompt, model, phase, mode, configOptions, tier, schema }) === hash;
}

/** Whether the recording holds all of a call's answer. A preview is cut short at 80 characters. */
export function hasAnswer({ outcome, result, preview }: RecordedCall): boolean {
  return (
    outcome !== "result" || result !== undefined || (!!preview && !(preview.length >= 80 && preview.endsWith("…")))
  );
}

function previewed({ preview = "" }: RecordedCall, { schema }: RunOptions): Json {
  return schema && schema.type !== "string" ? JSON.parse(preview) : preview;
}

function unrecorded(what: string): WorkflowError {
  return new WorkflowError(`it made ${what}, which the recording does not have`, "REPLAY_DIVERGENCE");
}
