import { recordedAnswer } from "../baseline/run-call.js";
import type { CheckpointOptions, Routing } from "../baseline/run-settings.js";
import { WorkflowError } from "../data/errors.js";
import { portableRequest, type Request } from "../model/request.js";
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
}

/** Runs a recording's script, serves each call its recorded outcome in recorded order, and captures the requests. */
export async function rehearse(recording: Recording, engine: Engine, routing: Routing): Promise<Rehearsal> {
  const { calls, effectiveCwd: cwd } = recording;
  const captures = new Map<number, Capture>();
  const attempted = new Map<number | undefined, RecordedCall>();
  const settle = settlementOrder();
  const serve = (row: RecordedCall): Promise<unknown> => settle(row.settlementOrdinal, recordedAnswer(row, cwd));
  const isOpen = (row: RecordedCall | undefined, kind: RecordedCall["kind"]): row is RecordedCall =>
    row?.kind === kind && !captures.has(row.index);

  const identify = (prompt: string, { callIndex = -1, callHash, label }: RunOptions): RecordedCall | undefined => {
    const here = calls[callIndex];
    if (isOpen(here, "agent") && (here.hash === callHash || here.prompt === prompt || here.label === label))
      return here;
    const open = calls.filter((row) => isOpen(row, "agent"));
    return open.find((row) => row.prompt === prompt) ?? open.find((row) => row.label === label);
  };

  const run = async (prompt: string, options: RunOptions): Promise<unknown> => {
    const nested = /-nested\d+$/.test(options.runId ?? "");
    const row = nested ? undefined : (attempted.get(options.callIndex) ?? identify(prompt, options));
    if (!row) throw unrecorded(`the call "${options.label}"`);
    attempted.set(options.callIndex, row);
    const proven = options.callHash === row.hash || isReworded(row, options);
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
  const options = { ...routing, runner: { run }, args: recording.args, cwd, exec };
  return { run: await engine.run(recording.script, options), captures };
}

/** Whether only the wording differs, as a built-in helper's does: the recorded prompt then gives the recorded hash. */
function isReworded({ prompt, modelRequested: model, phase, hash, label }: RecordedCall, options: RunOptions): boolean {
  if (prompt === undefined || !/^(verify \d+|judge \d+\.\d+|completeness critic)$/.test(label ?? "")) return false;
  return agentHash({ prompt, model, phase, schema: options.schema }) === hash;
}

function unrecorded(what: string): WorkflowError {
  return new WorkflowError(`it made ${what}, which the recording does not have`, "REPLAY_DIVERGENCE");
}
