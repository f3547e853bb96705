import { randomUUID } from "node:crypto";
import { WorkflowError } from "../../data/errors.js";
import { type Json, sha256 } from "../../data/json.js";
import { type CallFacts, collectInto } from "../../model/calls/call-facts.js";
import { isWorkflowError } from "../../model/calls/runner-failure.js";
import { wholeUsage } from "../../model/money/whole-usage.js";
import type { AgentRunner, RunnerProfile, RunOptions } from "../../model/runner.js";
import { backendName, CODING_AGENTS } from "../../model/spec.js";
import { callEvents } from "./call-events.js";
import type { AcpRunner, AgentPrismOptions, AgentPrismSdk, CustomBackend } from "./sdk-types.js";

const ID = "agentprism-acp";

/** AgentPrism's coding agents, behind one ACP runner that starts with the first call. */
interface Backends {
  runner: AgentRunner;
  /** Lets `runner` start the backends that a script declares. Throws unless the user approved each. */
  approve(declared: Json | undefined): Promise<void>;
  dispose(): Promise<void>;
}

/** The backends that `sdk` can start. */
export function agentprismBackends(sdk: AgentPrismSdk, options: AgentPrismOptions): Backends {
  const given = options.acp?.backends;
  const registered = sdk.resolveBackendRegistry?.(given as never) ?? new Map(Object.entries(given ?? {}));
  const approved = new Map<string, CustomBackend>();
  let acp: AcpRunner | undefined;

  const approve = async (declared: Json | undefined): Promise<void> => {
    const { allowScriptBackends: allow } = options;
    for (const [name, backend] of Object.entries((declared ?? {}) as unknown as Record<string, CustomBackend>)) {
      if ((typeof allow === "function" ? await allow({ ...backend, name }) : allow) !== true) {
        throw new WorkflowError(
          `The script declares the backend "${name}", which would start ${JSON.stringify(backend?.command)} on this machine. If you trust it, approve it with agentprism(sdk, { allowScriptBackends: true }).`,
          "SCRIPT_VALIDATION_ERROR",
        );
      }
      approved.set(name.toLowerCase(), backend);
    }
  };

  const profile = (model: string | undefined): RunnerProfile => {
    const name = backendName(model);
    const custom = registered.get(name) ?? approved.get(name);
    if (custom)
      return { id: `${ID}-${sha256(JSON.stringify([custom.command, custom.args])).slice(0, 8)}`, tools: true };
    if (model === undefined || CODING_AGENTS.includes(name)) return { id: ID, tools: true };
    // AgentPrism itself would hand the whole spec to its default backend, so a typo would be measured as Claude.
    const known = [...new Set([...CODING_AGENTS, ...registered.keys(), ...approved.keys()])].map((each) => `${each}/`);
    const message = `AgentPrism has no backend for "${model}". Start the spec with one of ${known.join(", ")}.`;
    return { id: ID, tools: true, problem: { kind: "unknown-model", message } };
  };

  const run = async (prompt: string, request: RunOptions): Promise<unknown> => {
    await approve(request.backends);
    const { problem } = profile(request.model);
    if (problem) throw new WorkflowError(problem.message, "AGENT_EXECUTION_ERROR");
    const name = backendName(request.model);
    const backends = request.backends ?? (approved.has(name) ? { [name]: approved.get(name) } : undefined);
    acp ??= sdk.createAcpRunner(options.acp as never) as AcpRunner;
    return runWithEvents(acp, prompt, { ...request, backends: backends as Json }).catch(nameAnswerFault);
  };

  return {
    runner: { run, profile },
    approve,
    async dispose() {
      const started = acp;
      acp = undefined;
      await started?.dispose();
    },
  };
}

/** Runs a call, and adds to its history and usage what the runner's events tell. */
async function runWithEvents(acp: AcpRunner, prompt: string, given: RunOptions): Promise<unknown> {
  // Events are told apart by run id, and the trials of one case would share theirs.
  const request = { ...given, runId: randomUUID() };
  const events = callEvents(acp, request);
  const facts: CallFacts = { durationMs: 0 };
  const { onUsage, onHistory } = collectInto(facts);
  const onSessionOpen: RunOptions["onSessionOpen"] = (session) => {
    facts.backend = session.backendId;
    given.onSessionOpen?.(session);
  };
  try {
    return await acp.run(prompt, { ...request, onUsage, onHistory, onSessionOpen });
  } finally {
    events.stop();
    const { usage, history, backend } = facts;
    if (usage) given.onUsage?.(wholeUsage(usage, { backend, history, totals: events.totals }));
    if (history) given.onHistory?.(events.withArguments(history));
  }
}

/** The ACP runner gives a refusal and a cut-off answer the code of a broken backend. This tells them apart. */
export function preciseCode(code: string, message: string): string {
  if (code !== "AGENT_EXECUTION_ERROR") return code;
  if (/^model refused\b/.test(message)) return "AGENT_REFUSED";
  return /^output truncated\b/.test(message) ? "AGENT_TRUNCATED" : code;
}

function nameAnswerFault(error: unknown): never {
  if (!isWorkflowError(error)) throw error;
  const code = preciseCode(error.code, error.message);
  throw code === error.code ? error : new WorkflowError(error.message, code, { recoverable: error.recoverable });
}
