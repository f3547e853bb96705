import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { Routing } from "../baseline/run-settings.js";
import { parseScript } from "../baseline/script.js";
import { nameSteps } from "../baseline/steps.js";
import { errorMessage } from "../data/errors.js";
import { toPortable, toPortableInRepository } from "../data/folder.js";
import { canonicalJson, sha256 } from "../data/json.js";
import { occurrenceCounter } from "../model/request.js";
import { changedFiles, isShell, toolUses } from "../model/tool-use.js";
import { folderInRepository } from "../workspace/git-state.js";
import { embeddedEngine } from "./embedded/run-workflow.js";
import type { Engine } from "./engine.js";
import { agentsUsed } from "./frozen-routing.js";
import type { RecordedCall, Recording } from "./recording.js";
import { type Capture, type Rehearsal, rehearse } from "./rehearse.js";

/** How a recording is rehearsed. */
export interface RehearsalOptions extends Pick<Routing, "agents"> {
  /** Default: the embedded engine. */
  engine?: Engine;
  /** The folder whose `.agentprism/agents` holds the run's agent types. Default: the current one. */
  project?: string;
}

const RECORD_HERE = "Record the workflow with recordBaseline, which keeps every request.";
const NESTED = `a recording holds neither the script nor the answers of a nested workflow. ${RECORD_HERE}`;
const OTHER_HASH =
  "the script's request does not give the recorded hash, as happens when its agentType's definition is missing or " +
  "has changed. Put the definition that the run used in .agentprism/agents, and import the run again.";

/** The baseline of a recording. It calls no model and writes nothing. */
export async function fromRecording(recording: Recording, path: string, options: RehearsalOptions): Promise<Baseline> {
  const {
    script,
    args,
    result = null,
    effectiveCwd: cwd,
    limits: { concurrency, agentRetries, maxAgents } = {},
  } = recording;
  const { rehearsal, routing } = await rehearseWithRouting(recording, options).catch((cause) => {
    throw new Error(`${path}: ${errorMessage(cause)} Run the workflow again, and import the new run.`, { cause });
  });
  const unreplayable = whyUnreplayable(recording, rehearsal);
  const occurrenceOf = occurrenceCounter();
  const calls = recording.calls.map((row) => {
    const call = baselineCall(row, rehearsal.captures.get(row.index), recording);
    if (!rehearsal.captures.has(row.index)) call.untestable = unreplayable;
    return { ...call, occurrence: occurrenceOf(call.prompt, call.options.schema) };
  });
  if (recording.sorted && (unreplayable || calls.some((call) => call.untestable || call.asked))) {
    throw new Error(
      `${path}: a tool has sorted the recording's keys, and key order is part of its prompts. Use the file as AgentPrism wrote it.`,
    );
  }
  blameShells(recording, calls);
  const start = recording.environment?.git;
  const git = start && {
    commit: start.head,
    dirty: start.dirtyDigest !== sha256(""),
    folder: await folderInRepository(cwd),
  };
  const identity = { format: 1, workflow: recording.workflowName, id: recording.runId };
  const limits = { concurrency, agentRetries, maxAgents };
  const baseline = { ...identity, script, args, result, git, routing, limits, unreplayable, calls };
  return nameSteps<Baseline>([
    toPortableInRepository(JSON.parse(JSON.stringify(baseline)), cwd, git?.folder),
  ])[0] as Baseline;
}

/** No recording stores its tier map, but each call names the model that its tier gave. */
async function rehearseWithRouting(
  recording: Recording,
  options: RehearsalOptions,
): Promise<{ rehearsal: Rehearsal; routing: Routing }> {
  const { script, args, mainModel, calls } = recording;
  // AgentPrism's engine would make worktrees in the recorded checkout, and ask for approval of a script's backends.
  const needsNothing = !parseScript(script).meta.backends && calls.every((row) => !row.isolation);
  const engine = (needsNothing && options.engine) || embeddedEngine;
  const agents = agentsUsed([script, args], options.agents, options.project ?? ".");
  const rehearsal = await rehearse(recording, engine, { mainModel, tiers: {}, agents: agents ?? {} });
  const tiers = new Map<string, string>();
  for (const [index, { options: asked }] of rehearsal.captures) {
    const model = calls[index]?.modelRequested;
    if (asked.tier && model && model !== asked.model && !tiers.has(asked.tier)) tiers.set(asked.tier, model);
  }
  if (tiers.size === 0) return { rehearsal, routing: { mainModel, agents } };
  const routing = { mainModel, tiers: Object.fromEntries(tiers), agents };
  return { rehearsal: await rehearse(recording, engine, { ...routing, agents: agents ?? {} }), routing };
}

function whyUnreplayable(recording: Recording, { run, captures }: Rehearsal): string | undefined {
  if (recording.nestedWorkflows) return NESTED;
  if (recording.argsUnreplayable) return "the run's args could not be saved as JSON. Run it again with plain data.";
  if (run.status !== "completed") return `the script stopped in rehearsal: ${run.reason}. ${RECORD_HERE}`;
  const isAlike =
    captures.size === recording.calls.length &&
    canonicalJson(JSON.parse(JSON.stringify(run.result ?? null))) === canonicalJson(recording.result);
  return isAlike ? undefined : `the script takes another course on its recorded answers. ${RECORD_HERE}`;
}

function baselineCall(row: RecordedCall, capture: Capture | undefined, recording: Recording): BaselineCall {
  const { index, kind, label = kind, phase, outcome, result, attempts, usage, modelResolved, modelRequested } = row;
  const prompt = toPortable(row.prompt ?? capture?.prompt ?? "", recording.effectiveCwd);
  const tools = row.history && toolUses(row.history);
  const wrote = changedFiles(tools) || undefined;
  const isAgent = kind === "agent";
  const differs = isAgent && capture && (capture.prompt !== prompt || capture.options.model !== modelRequested);
  return {
    index,
    kind,
    label,
    step: label,
    phase,
    untestable: capture?.proven ? undefined : OTHER_HASH,
    prompt,
    options: isAgent ? { ...capture?.options, label, model: modelRequested } : {},
    asked: differs ? { prompt: capture.prompt, model: capture.options.model } : undefined,
    question: capture?.question && { kind: capture.question.kind, choices: capture.question.choices },
    hash: prompt === (row.prompt ?? capture?.prompt) ? row.hash : undefined,
    occurrence: 0,
    retries:
      Math.max((attempts ?? 1) - 1, outcome === "result" && isAgent ? (recording.limits?.agentRetries ?? 0) : 0) ||
      undefined,
    outcome,
    result,
    error: row.error && { code: row.error.code, message: row.error.message, recoverable: outcome === "null" },
    attempts,
    usage,
    backend: row.backendId,
    modelResolved,
    tools,
    ...(row.isolation ? { wroteInWorktree: wrote } : { wrote }),
    settled: row.settlementOrdinal,
  };
}

/** If the checkout changed during the run and no call shows why, any call that had a shell may have done it. */
function blameShells({ environment, resume }: Recording, calls: BaselineCall[]): void {
  const [start, end] = [environment?.git, resume?.terminalEnvironment?.git];
  if (!start || !end || canonicalJson(start) === canonicalJson(end) || calls.some((call) => call.wrote)) return;
  for (const call of calls) if (call.tools?.some(isShell)) call.wrote = true;
}
