import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { isStructuredOutput } from "../model/calls/tool-use.js";
import { type AgentRunner, profileOf } from "../model/runner.js";
import { RECORD_FILES } from "../workspace/workspace-source.js";
import type { Workspaces } from "../workspace/workspaces.js";

/** Why a trial can only end in an error, and what to do about it. */
export interface Hindrance {
  reason: string;
  /** One that stands only in the way of `buying` is this machine's, and leaves stored answers usable. */
  when: "always" | "buying";
}

/** What a trial is of: one call or, without `call`, the whole workflow. `model` is the spec that is to answer. */
interface Subject {
  baseline: Baseline;
  call?: BaselineCall;
  model?: string;
}

/** Why a trial is bound to end in an error, if it is. Without a `runner`, that is for any coding agent. It buys nothing. */
export async function whyBoundToError(
  { baseline, call, model }: Subject,
  { workspaces, runner, app }: { workspaces: Workspaces; runner?: AgentRunner; app?: unknown },
): Promise<Hindrance | undefined> {
  const always = call
    ? (whyNoCase(call) ??
      (runner && whyUnsendable([call], runner, model)) ??
      whyFilesUnknown(baseline, call, workspaces))
    : whyNoRerun(baseline, app);
  if (always) return { reason: always, when: "always" };
  const hasTools = !runner || profileOf(runner, model).tools;
  const reason = hasTools ? await workspaces.problem({ baseline, call }) : undefined;
  return reason === undefined ? undefined : { reason, when: "buying" };
}

/** Why a call cannot be tried on its own, on any machine and by any runner, and what to do about it. */
export function whyUntestable(baseline: Baseline, call: BaselineCall, workspaces: Workspaces): string | undefined {
  return whyNoCase(call) ?? whyFilesUnknown(baseline, call, workspaces);
}

/** Why a baseline cannot be rerun whole. */
export function whyNoRerun({ unreplayable, script, app }: Baseline, todaysApp?: unknown): string | undefined {
  if (app) return unreplayable ?? (todaysApp ? undefined : "it is the run of an app. Set app, to run that again.");
  return unreplayable ?? (script === undefined ? "it comes from a trace, and has no script." : undefined);
}

/** Why `model` cannot be sent a request like the `recorded` ones whole, or could only guess at what they looked up. */
export function whyUnsendable(
  recorded: BaselineCall[],
  runner: AgentRunner,
  model: string | undefined,
): string | undefined {
  return missingTools(recorded, runner, model) ?? missingConversation(recorded, runner, model);
}

/** Why `model` could only guess at what the `recorded` calls looked up, if so. */
function missingTools(recorded: BaselineCall[], runner: AgentRunner, model: string | undefined): string | undefined {
  const usedBy = ({ tools = [] }: BaselineCall): string[] =>
    tools.flatMap((tool) => (isStructuredOutput(tool) ? [] : tool.name));
  const user = recorded.find((call) => usedBy(call).length > 0);
  if (!user || profileOf(runner, model).tools) return undefined;
  const names = [...new Set(usedBy(user))].slice(0, 3).join(", ");
  return (
    `the recorded ${user.step} used tools (${names}), and ${model} has none, so it could only guess. ` +
    "Name a coding agent, such as claude/haiku, with engine: agentprism(sdk)"
  );
}

/** Settings are not among these: they do not change what is asked, so they are left out and reported. */
function missingConversation(
  recorded: BaselineCall[],
  runner: AgentRunner,
  model: string | undefined,
): string | undefined {
  const parts = (["messages", "tools", "toolChoice"] as const).filter((name) =>
    recorded.some(({ options }) => options[name]),
  );
  if (parts.length === 0 || profileOf(runner, model).conversations) return undefined;
  return (
    `its request has ${parts.join(" and ")}, which the runner of ${model} does not send. Name an API model, such as ` +
    "anthropic/claude-haiku-4-5, or send them in your own runner and give it `conversations: true`."
  );
}

function whyNoCase({ untestable, outcome }: BaselineCall): string | undefined {
  return (
    untestable ?? (outcome === "result" ? undefined : "it failed in the recording, so it has no reference answer.")
  );
}

function whyFilesUnknown(baseline: Baseline, call: BaselineCall, { providesState }: Workspaces): string | undefined {
  // A call that is known to have used no tool saw no file.
  if (providesState || (call.tools?.length === 0 && !call.wrote)) return undefined;
  if (call.overlaps) {
    return "it overlapped in time with another call while files were changed, so what it saw is not known. Test it in a plan, or run calls that write one after another.";
  }
  const writer = baseline.files ? undefined : baseline.calls.find(({ wrote, index }) => wrote && index < call.index);
  if (!writer) return undefined;
  const remedy = baseline.filesLost ? `They could not be recorded: ${baseline.filesLost}` : RECORD_FILES;
  return `it follows ${writer.step}, whose edits the baseline lacks. ${remedy}. Or set workspace to a function that supplies those files, or test it in a plan.`;
}
