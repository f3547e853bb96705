import { agentsUsed } from "../agentprism/frozen-routing.js";
import { readTiers } from "../agentprism/routing.js";
import type { BaselineCall } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import { errorCode, errorMessage } from "../data/errors.js";
import type { Json } from "../data/json.js";
import type { Receipt } from "../model/receipt.js";
import { trialRunner } from "../model/trial-runner.js";
import type { Candidate } from "../replay/candidate.js";
import { type Failure, failureOf } from "../replay/failure.js";
import { isolateCall, type LiveSetting } from "../replay/isolate-call.js";
import { isolateNatively } from "../replay/isolate-natively.js";
import type { ReplayReport } from "../replay/replay-report.js";
import { isolationResult } from "../replay/run-isolation.js";
import { type PropagationOptions, propagate } from "../replay/run-propagation.js";
import type { Target } from "../replay/targets.js";
import type { Score } from "../scoring/score.js";
import type { ChangedScript } from "./changed-script.js";
import { checkFiles } from "./check-files.js";
import type { Lab } from "./lab.js";
import { expectedCost } from "./pricing.js";
import type { Source } from "./source.js";

/** What a trial does: answer one recorded call again, or rerun the workflow with some changes. */
export type Work = { source: Source } & (
  | { call: BaselineCall; candidate: Candidate }
  | { live: Target[]; script?: ChangedScript }
);

/** One trial's work, and on whose account it is done. */
export type Assignment = Work & { role: "candidate" | "control"; trial: number };

/** What came of a trial's work, before it is scored. */
export interface Attempt {
  assignment: Assignment;
  answer?: Json;
  failure?: Failure;
  /** Served and live, in the order of `report.calls`. */
  calls: RunCall[];
  report: ReplayReport;
  receipts: Receipt[];
  /** Set for a trial that writes: its changes, and how they score. */
  files?: { diff: string } & Pick<Score, "outcome" | "reason">;
}

type Answered = Pick<Attempt, "answer" | "failure" | "calls" | "report">;

/** Does a trial's work in a fresh workspace, buying only what is not stored. It never rejects. */
export async function attemptTrial(lab: Lab, assignment: Assignment, signal?: AbortSignal): Promise<Attempt> {
  const { source, role, trial } = assignment;
  const { baseline, sampleOf: sample } = source;
  const call = "call" in assignment ? assignment.call : undefined;
  const workspace = lab.workspaces.open({ baseline, call });
  const receipts: Receipt[] = [];
  const runner = trialRunner(lab.runner, {
    ...lab,
    workspace,
    scope: { role, sample, trial, commit: baseline.git?.commit },
    onReceipt: (receipt) => receipts.push(receipt),
    estimate: (prompt, { model, label }) =>
      expectedCost(lab, model, prompt, call ?? baseline.calls.find((one) => one.label === label)),
  });
  try {
    const answered = await answer(lab, assignment, { runner, cwd: workspace.path, models: lab.models, signal });
    const attempt = { assignment, receipts, ...answered };
    return answered.failure ? attempt : { ...attempt, files: await checkFiles(lab, attempt, workspace, signal) };
  } catch (error) {
    const failure: Failure = {
      outcome: "error",
      code: errorCode(error) ?? "TRIAL_ERROR",
      message: errorMessage(error),
    };
    return { assignment, receipts, failure, calls: [], report: isolationResult(baseline, [], []).report };
  } finally {
    await workspace.dispose();
  }
}

/** The calls of an attempt that a model answered, or was about to. */
export function liveCalls({ calls, report }: Pick<Attempt, "calls" | "report">): RunCall[] {
  return calls.filter(({ kind }, at) => kind === "agent" && report.calls[at]?.mode !== "served");
}

/** The options of a rerun. A changed script is today's, and so are the agent types that it names. */
export function rerunOf(lab: Lab, work: Extract<Work, { live: Target[] }>): Omit<PropagationOptions, "runner"> {
  const {
    live,
    script,
    source: { baseline },
  } = work;
  const { routing } = baseline;
  if (script === undefined) return { baseline, live, engine: lab.engine };
  const { text } = script;
  const workflows = { ...baseline.workflows, ...script.workflows };
  const tiers = { ...(JSON.stringify([text, workflows]).includes("tier") && readTiers()), ...routing?.tiers };
  const agents = { ...routing?.agents, ...agentsUsed([text, workflows], undefined, lab.root) };
  return { baseline, live, script: text, workflows, engine: lab.engine, routing: { ...routing, tiers, agents } };
}

async function answer(lab: Lab, work: Work, setting: LiveSetting): Promise<Answered> {
  if ("live" in work) {
    const { result, error, calls, report } = await propagate({ ...rerunOf(lab, work), ...setting });
    return { answer: result, failure: error, calls, report };
  }
  const {
    call,
    candidate,
    source: { baseline },
  } = work;
  const native = lab.quoting ? undefined : lab.engine?.nativeIsolation;
  const live = await (native
    ? isolateNatively(native, { baseline, call }, candidate, setting)
    : isolateCall(call, candidate, setting));
  const { report } = isolationResult(baseline, [live], [call]);
  return { answer: live.result, failure: failureOf(live), calls: [live], report };
}
