import { type ParsedScript, parseScript } from "../../baseline/script.js";
import { errorMessage, WorkflowError } from "../../data/errors.js";
import { isWorkflowError, scriptFailure } from "../../model/calls/runner-failure.js";
import type { CallRecord } from "../engine.js";
import { callAgent } from "./agent-call.js";
import { callCheckpoint } from "./checkpoint.js";
import { gate, loopUntilDry, parallel, pipeline, retry } from "./control-flow.js";
import { createRealm } from "./realm.js";
import { completenessCheck, judgePanel, verify } from "./reviewers.js";
import type { RunState, Scope } from "./run-state.js";

/** One script to run: the run's own, or a child's. */
interface Invocation {
  id: string;
  script: ParsedScript;
  args: unknown;
  /** Receives the script's calls as they settle. */
  calls: CallRecord[];
  nested: boolean;
}

/** Runs one script with AgentPrism's globals, and gives its result. */
export async function runScript(run: RunState, invocation: Invocation): Promise<unknown> {
  const { id, script, args, calls } = invocation;
  const { meta, body } = script;
  const { supervisor, cwd } = run;
  const realm = createRealm(body, {
    guard: supervisor.guard,
    ended: supervisor.ended,
    onUnhandledRejection: (reason) => supervisor.end({ error: droppedRejection(reason) }),
  });
  const scope: Scope = { id, run, meta, calls, nextIndex: 0, phase: meta.phases?.[0]?.title, callPath: realm.callPath };
  const agent = callAgent.bind(null, scope);
  const log = (): void => {};
  const phase = (title: string, ...others: unknown[]): void => {
    if (others.length > 0) {
      throw new WorkflowError("phase() takes only a title. Remove its second argument.", "SCRIPT_ERROR");
    }
    scope.phase = title;
  };
  const console = { log, info: log, warn: log, error: log };
  return realm.run(
    { args: detached(args), cwd, process: { cwd: () => cwd }, console, log, phase },
    {
      agent,
      checkpoint: callCheckpoint.bind(null, scope),
      workflow: runChild.bind(null, run, invocation),
      verify: verify.bind(null, agent),
      judgePanel: judgePanel.bind(null, agent),
      completenessCheck: completenessCheck.bind(null, agent),
      parallel,
      pipeline,
      loopUntilDry,
      retry,
      gate,
    },
  );
}

/** A copy of `value` in this realm. A value that cannot be cloned, such as one with a function in it, is kept. */
export function detached(value: unknown): unknown {
  try {
    return structuredClone(value);
  } catch {
    return value;
  }
}

async function runChild(run: RunState, parent: Invocation, nameOrScript: string, args?: unknown): Promise<unknown> {
  if (parent.nested || run.childRunning) {
    throw new WorkflowError(
      "workflow() goes one level deep, and runs one child at a time. Await each child from the top script.",
      "SCRIPT_VALIDATION_ERROR",
    );
  }
  const { workflows = {} } = run.options;
  const text = Object.hasOwn(workflows, nameOrScript) ? workflows[nameOrScript] : nameOrScript;
  if (!text?.includes("export")) {
    const message = `workflow("${nameOrScript}"): no workflow has that name. Pass its script in the workflows option.`;
    throw new WorkflowError(message, "SCRIPT_VALIDATION_ERROR");
  }
  const script = parseScript(text);
  run.childRunning = true;
  try {
    return await runScript(run, {
      id: `${parent.id}-nested${++run.childCount}`,
      script,
      args,
      calls: [],
      nested: true,
    });
  } catch (error) {
    throw scriptFailure(error);
  } finally {
    run.childRunning = false;
  }
}

function droppedRejection(reason: unknown): WorkflowError {
  const detail = isWorkflowError(reason) ? `${reason.message} (${reason.code})` : errorMessage(reason);
  const message = `Unhandled rejection in the script: ${detail}. Await the promise, or catch it.`;
  return new WorkflowError(message, "SCRIPT_ERROR", { cause: reason });
}
