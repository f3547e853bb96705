import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import type { Routing } from "../baseline/run-settings.js";
import { parseScript } from "../baseline/script.js";
import { workflowsCalled } from "../baseline/script-facts.js";
import { nameSteps } from "../baseline/steps.js";
import { errorMessage } from "../data/errors.js";
import { toPortableInRepository } from "../data/folder.js";
import { canonicalJson, sha256 } from "../data/json.js";
import { occurrenceCounter } from "../model/request.js";
import { folderInRepository } from "../workspace/git-state.js";
import type { CallLog } from "./call-log.js";
import { embeddedEngine } from "./embedded/run-workflow.js";
import type { Engine } from "./engine.js";
import { agentsUsed } from "./frozen-routing.js";
import { childScripts, rehearseAroundChildren } from "./nested-runs.js";
import { baselineCall, blameShells } from "./recorded-call.js";
import type { Recording } from "./recording.js";
import { hasAnswer, type Rehearsal, rehearse, type Setting } from "./rehearse.js";
import { noteUnknownOptions } from "./unknown-options.js";
import { addFiles } from "./with-files.js";

/** How a recording is rehearsed. */
export interface RehearsalOptions extends Pick<Setting, "agents" | "workflows"> {
  /** Default: the embedded engine. */
  engine?: Engine;
  /** The folder that holds the run's agent types and the scripts of its nested workflows. Default: the current one. */
  project?: string;
}

/** A rehearsal, with what it was given. It is `whole` unless it had to go around the nested workflows. */
interface Rehearsed extends Rehearsal {
  routing: Routing;
  workflows?: Record<string, string>;
  whole: boolean;
}

const RECORD_HERE = "Record the workflow with recordBaseline or recordingRunner, which keep every request.";
const NESTED_CALL = `it is a call of a nested workflow, whose requests and answers a recording lacks. ${RECORD_HERE}`;
const AFTER_CHILD = `its options depend on the result of a nested workflow, which a recording lacks. ${RECORD_HERE}`;
const NO_CHILD =
  "a recording lacks the script of a nested workflow. Put it in the project as <name>.workflow.js, once, and import " +
  "the run again, or record it with recordBaseline.";
const OTHER_HASH =
  "the script's request does not give the recorded hash, as happens when its agentType's definition is missing or " +
  "has changed. Put the definition that the run used in .agentprism/agents, and import the run again.";

/** The baseline of a recording, and of its `log` if it has one. It calls no model and writes nothing. */
export async function fromRecording(
  recording: Recording,
  log: CallLog,
  path: string,
  options: RehearsalOptions,
): Promise<Baseline> {
  const { script, args, result = null, effectiveCwd: cwd } = recording;
  const rehearsed = await rehearseWhatCanBe(recording, options).catch((cause) => {
    throw new Error(`${path}: ${errorMessage(cause)} Run the workflow again, and import the new run.`, { cause });
  });
  const { captures, routing, workflows, whole } = rehearsed;
  let unreplayable = whyUnreplayable(recording, rehearsed);
  const occurrenceOf = occurrenceCounter();
  const calls = recording.calls.map((row) => {
    const capture = captures.get(row.index);
    const call = baselineCall(row, capture, recording);
    if (capture && !capture.proven && row.logged.length > 0) unreplayable ??= OTHER_HASH;
    if (!capture?.proven && row.logged.length === 0) {
      call.untestable = capture ? OTHER_HASH : row.nested ? NESTED_CALL : whole ? unreplayable : AFTER_CHILD;
    }
    return { ...call, occurrence: occurrenceOf(call.prompt, call.options.schema) };
  });
  if (recording.sorted && (unreplayable || calls.some((call) => call.untestable || call.asked))) {
    throw new Error(
      `${path}: a tool has sorted the recording's keys, and key order is part of its prompts. Use the file as AgentPrism wrote it.`,
    );
  }
  const start = recording.environment?.git;
  const git = start && {
    commit: start.head,
    dirty: start.dirtyDigest !== sha256(""),
    folder: await folderInRepository(cwd),
  };
  const { concurrency, agentRetries, maxAgents } = recording.limits ?? {};
  const baseline: Baseline = {
    ...{ format: 3, workflow: recording.workflowName, id: recording.runId, recordedAt: recording.startedAt },
    ...{ script, workflows, args, result, git, routing, limits: { concurrency, agentRetries, maxAgents } },
    ...{ unreplayable, calls },
  };
  // The calls that a resumed run took from an earlier one were not watched.
  if (recording.calls.every(({ kind, logged }) => kind !== "agent" || logged.length > 0)) {
    const events = log.filter((entry) => entry.event !== "attempt");
    const byId = new Map(recording.calls.map(({ id, index }) => [id, calls[index] as BaselineCall]));
    addFiles(baseline, {
      events,
      calls: byId,
      cwd,
      silent: calls.some(({ kind, tools }) => kind === "agent" && !tools),
    });
  }
  if (!baseline.files) blameShells(recording, calls);
  await noteUnknownOptions(baseline);
  const portable = toPortableInRepository(JSON.parse(JSON.stringify(baseline)), cwd, git?.folder);
  return nameSteps<Baseline>([portable])[0] as Baseline;
}

/** A run with nested workflows is rehearsed whole if their scripts are at hand and their answers are known. */
async function rehearseWhatCanBe(recording: Recording, options: RehearsalOptions): Promise<Rehearsed> {
  const { script, args, calls, nestedWorkflows } = recording;
  const { project = "." } = options;
  // AgentPrism's engine would make worktrees in the recorded checkout, and ask for approval of a script's backends.
  const needsNothing = !parseScript(script).meta.backends && !nestedWorkflows && calls.every((row) => !row.isolation);
  const engine = (needsNothing && options.engine) || embeddedEngine;
  const workflows = nestedWorkflows ? { ...(await childScripts(script, project)), ...options.workflows } : undefined;
  const agents = agentsUsed([script, workflows, args], options.agents, project);
  if (calls.every(hasAnswer)) {
    const rehearsal = await withTiers(recording, agents, (routing) =>
      rehearse(recording, engine, { ...routing, workflows }),
    );
    const isWhole = !nestedWorkflows || calls.every(({ index, nested }) => !nested || rehearsal.captures.has(index));
    if (isWhole) return { ...rehearsal, workflows, whole: true };
  }
  const rehearsal = await withTiers(recording, agents, (routing) => rehearseAroundChildren(recording, routing));
  return { ...rehearsal, workflows, whole: false };
}

/** No recording stores its tier map, but each call names the model that its tier gave. */
async function withTiers(
  { mainModel, calls }: Recording,
  agents: Routing["agents"],
  run: (routing: Routing) => Promise<Rehearsal>,
): Promise<Rehearsal & { routing: Routing }> {
  const rehearsal = await run({ mainModel, tiers: {}, agents: agents ?? {} });
  const tiers = new Map<string, string>();
  for (const [index, { options: asked }] of rehearsal.captures) {
    const model = calls[index]?.modelRequested;
    if (asked.tier && model && model !== asked.model && !tiers.has(asked.tier)) tiers.set(asked.tier, model);
  }
  if (tiers.size === 0) return { ...rehearsal, routing: { mainModel, agents } };
  const routing = { mainModel, tiers: Object.fromEntries(tiers), agents };
  return { ...(await run({ ...routing, agents: agents ?? {} })), routing };
}

function whyUnreplayable(
  recording: Recording,
  { run, captures, workflows = {}, whole }: Rehearsed,
): string | undefined {
  if (recording.argsUnreplayable) return "the run's args could not be saved as JSON. Run it again with plain data.";
  if (!whole) {
    const names = workflowsCalled(recording.script);
    return Object.keys(workflows).length > 0 && names.every((name) => name in workflows) ? undefined : NO_CHILD;
  }
  if (run.status !== "completed") return `the script stopped in rehearsal: ${run.reason}. ${RECORD_HERE}`;
  const isAlike =
    captures.size === recording.calls.length &&
    canonicalJson(JSON.parse(JSON.stringify(run.result ?? null))) === canonicalJson(recording.result);
  return isAlike ? undefined : `the script takes another course on its recorded answers. ${RECORD_HERE}`;
}
