import { routingFor } from "../../agentprism/frozen-routing.js";
import type { BaselineCall } from "../../baseline/baseline.js";
import type { RunCall } from "../../baseline/run-call.js";
import { cascadeRun } from "../../cascade/runner.js";
import { errorCode, errorMessage } from "../../data/errors.js";
import { storedAnswers } from "../../model/answers/stored-answers.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { AgentRunner, CallPart } from "../../model/runner.js";
import { reachable } from "../../replay/candidate.js";
import { failureOf } from "../../replay/failure.js";
import type { LiveSetting } from "../../replay/isolate-call.js";
import { isolationResult, runIsolation } from "../../replay/run-isolation.js";
import { type PropagationOptions, runPropagation } from "../../replay/run-propagation.js";
import type { Trial } from "../../verdict/trial.js";
import type { SuiteContext } from "../context.js";
import { cutPromptOf, estimateOf, likePriceOf } from "../money/pricing.js";
import { checkFiles } from "./check-files.js";
import { byLabel, withRecordedCommits } from "./commit-ids.js";
import { isolateConversation } from "./play-conversation.js";
import { type Answered, caseIdOf, isControl, liveCalls, type TrialTerms, type Work } from "./work.js";

/** Why a rerun of a workflow that returns nothing proves nothing. */
export const NO_OUTCOME =
  "the workflow returns nothing to compare. Have its script return its outcome, and record it again.";

/** Does a trial's work in a fresh workspace, buying only what is not stored. It never rejects. */
export async function answerTrial(
  context: SuiteContext & TrialTerms,
  work: Work,
  signal?: AbortSignal,
): Promise<Answered> {
  const { baseline, sampleOf: sample } = work.source;
  const call = "call" in work ? work.call : undefined;
  const workspace = context.workspaces.open({ baseline, call });
  const receipts: Receipt[] = [];
  const stored = storedAnswers(context.runner, {
    ...context,
    workspace,
    scope: { role: isControl(work) ? "control" : "candidate", sample, trial: work.trial, commit: baseline.git?.commit },
    onReceipt: (receipt) => receipts.push(receipt),
    estimate: (prompt, { model, label, callIndex = -1 }) => {
      const like = call ? (baseline.calls[callIndex] ?? call) : baseline.calls.find((one) => one.label === label);
      return estimateOf(context, model, prompt, like);
    },
  });
  const runner = ("call" in work ? [work.candidate] : work.live).reduce((inner: AgentRunner, { policy }) => {
    const reached = policy && { ...policy, recorded: reachable(policy.recorded, context.models) };
    return reached ? { profile: stored.profile, run: cascadeRun(reached, inner, { isTrial: true }) } : inner;
  }, stored);
  try {
    const setting = { runner, cwd: workspace.path, files: workspace, models: context.models, signal };
    const answered = { work, receipts, ...(await replay(context, work, setting)) };
    return answered.failure ? answered : { ...answered, files: await checkFiles(context, answered, workspace, signal) };
  } catch (error) {
    const failure = {
      outcome: "error" as const,
      code: errorCode(error) ?? "TRIAL_ERROR",
      message: errorMessage(error),
    };
    return { work, receipts, failure, calls: [], report: isolationResult(baseline, [], []).report };
  } finally {
    await workspace.dispose();
  }
}

/** A trial before any judge has seen it. It is a `pass` unless its call or its files have already decided otherwise. */
export function unjudgedTrial(context: SuiteContext, answered: Answered): Trial {
  const { work, failure, files, calls, receipts, report, played } = answered;
  const live = liveCalls(answered);
  const isolated = "call" in work ? work.call : undefined;
  // A run that crashed is cheap only because it stopped.
  const isPriced = isolated ? failure?.outcome !== "error" : !failure;
  const billed = calls.map((call) => (isolated ? { ...call, outcome: "result" as const } : call));
  const recorded = work.source.baseline.calls;
  const likeOf = ({ label, step }: RunCall, at: number): BaselineCall | undefined =>
    ("call" in work && !work.turns ? work.call : undefined) ??
    recorded[report.calls[at]?.recordedIndex ?? -1] ??
    recorded.find((call) => call.label === label) ??
    recorded.find((call) => call.step === step);
  const parts = billed.map((call) => partsOf(context, call));
  const like = new Map(
    billed.flatMap((call, at) =>
      isolated || live.includes(call) ? (parts[at] ?? []).map((part) => [part, likeOf(call, at)]) : [],
    ),
  );
  const cutPrompt = [...like].map(([call, its]) => cutPromptOf(call, its)).find(Boolean);
  const hasFault = [failure, ...live.map(failureOf)].some((one) => one?.outcome === "fault");
  const leftOut = [...new Set(live.flatMap((call) => call.leftOut ?? []))];
  return {
    case: caseIdOf(work),
    trial: work.trial,
    differences: [],
    notes: [...(report.notes ?? []), ...(played?.notes ?? [])],
    ...(leftOut.length > 0 && { leftOut }),
    ...endingOf(answered),
    diff: files?.diff,
    signals: answered.signals,
    stored: receipts.map(({ key }) => key).sort(),
    ...(isPriced && !cutPrompt && likePriceOf(context, parts.flat(), like)),
    unable: hasFault || played?.departure !== undefined || cutPrompt !== undefined || undefined,
    cutPrompt,
    unanswered: report.notes?.[0],
    answeredBy: live.flatMap((call) => partsOf(context, call)).flatMap((call) => answererOf(context, call)),
    answeredAt: receipts
      .map(({ at }) => at)
      .sort()
      .at(-1),
    liveSteps: isolated ? undefined : [...new Set(live.map(({ step }) => step))],
  };
}

/** A user's own cascade may answer as several models, as long as the price of a call follows the one that answered. */
function answererOf({ prices }: SuiteContext, call: RunCall): NonNullable<Trial["answeredBy"]> {
  const {
    options: { model = "default" },
    modelResolved: id,
    usage,
  } = call;
  if (!id) return [];
  const behind = prices.behindOwnName(model, id);
  return [{ model: behind && (usage?.cost || prices.billedAs(model, id) === behind) ? behind : model, id }];
}

/** A call as one call for each model that was asked in it. The first has the time of them all. */
function partsOf({ prices }: SuiteContext, call: RunCall): RunCall[] {
  const asCall = (part: CallPart, at: number): RunCall => ({
    ...call,
    options: { ...call.options, model: part.model ?? prices.specOfPart(call.options.model, part) },
    modelResolved: part.modelResolved,
    usage: part.usage,
    durationMs: at === 0 ? call.durationMs : 0,
  });
  return call.parts?.map(asCall) ?? [call];
}

/** The options of a rerun. A changed script is today's, and so are the agent types that it names. */
export function rerunOf(
  { engine, root, app }: Pick<SuiteContext, "engine" | "root" | "app">,
  { source: { baseline }, live, script }: Omit<Extract<Work, { live: unknown }>, "trial">,
): Omit<PropagationOptions, "runner"> {
  const { routing } = baseline;
  // An app has no recorded source, so a control with nothing to ask again is the recording.
  if (baseline.app) return { baseline, live, script: script?.text, app: script || live.length > 0 ? app : "recorded" };
  if (script === undefined) return { baseline, live, engine };
  const { text } = script;
  const workflows = { ...baseline.workflows, ...script.workflows };
  return {
    baseline,
    live,
    script: text,
    workflows,
    engine,
    routing: routingFor({ script: text, workflows }, routing, root),
  };
}

async function replay(
  context: SuiteContext & TrialTerms,
  work: Work,
  setting: LiveSetting,
): Promise<Pick<Answered, "answer" | "failure" | "calls" | "report" | "played">> {
  const { baseline } = work.source;
  if ("live" in work) {
    const { result, error, calls, report } = await runPropagation({ ...rerunOf(context, work), ...setting });
    return { answer: withRecordedCommits(result, byLabel(calls, baseline), baseline), failure: error, calls, report };
  }
  if (work.turns) return isolateConversation({ ...work, turns: work.turns }, setting, context);
  const { prompt, options, occurrence } = work.request ?? work.call;
  const today = work.request && { ...work.call, prompt, options, occurrence, hash: undefined };
  const { error, calls, report } = await runIsolation({
    baseline: today ? { ...baseline, calls: baseline.calls.with(today.index, today) } : baseline,
    live: [{ callIndex: work.call.index, ...work.candidate }],
    engine: context.limit || today ? undefined : context.engine,
    rows: "live",
    ...setting,
  });
  const pairs = calls.map((live) => ({ live, recorded: work.call.index }));
  return { answer: withRecordedCommits(calls[0]?.result, pairs, baseline), failure: error, calls, report };
}

function endingOf(answered: Answered): Pick<Trial, "outcome" | "reason" | "cause" | "code"> {
  const { work, answer, failure, files, report } = answered;
  if (failure?.code === "CHECKPOINT_REQUIRED") {
    return { outcome: "unscored", cause: "new-checkpoint", reason: report.notes?.[0] ?? failure.message };
  }
  if (failure)
    return { outcome: failure.outcome === "fault" ? "fail" : "error", reason: failure.message, code: failure.code };
  if (files) return { outcome: files.outcome, reason: files.reason, cause: files.cause };
  const isEmpty = "live" in work && work.source.baseline.result === null && answer === null;
  return isEmpty && liveCalls(answered).length > 0 ? { outcome: "unscored", reason: NO_OUTCOME } : { outcome: "pass" };
}
