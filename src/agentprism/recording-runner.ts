import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { errorMessage } from "../data/errors.js";
import { FOLDER } from "../data/folder.js";
import type { Json } from "../data/json.js";
import { type CallFacts, collectInto } from "../model/calls/call-facts.js";
import { recordedError, runnerFailure } from "../model/calls/runner-failure.js";
import { toolUses } from "../model/calls/tool-use.js";
import { wholeUsage } from "../model/money/whole-usage.js";
import { callId, portableRequest } from "../model/request.js";
import { type AgentRunner, profileOf, type RunOptions } from "../model/runner.js";
import { credentialsIn, serversOf } from "../secrets/credentials.js";
import { redactPatch } from "../secrets/patch-secrets.js";
import { redactor } from "../secrets/secrets.js";
import { openScratch } from "../workspace/scratch.js";
import { type RunWatcher, watchRun } from "../workspace/watch-run.js";
import { type CallLog, callLogFile } from "./call-log.js";
import { callEvents } from "./sdk/call-events.js";
import { plainRequest } from "./sdk/plain-request.js";
import type { AcpRunner } from "./sdk/sdk-types.js";

/** Options of `recordingRunner`. */
export interface RecordingRunnerOptions {
  /** AgentPrism's store, if the runs are given this option. */
  persistenceRoot?: string;
  /** Gets each fault of the recording. The run goes on. Default: a process warning. */
  onError?(error: unknown): void;
}

/** The recording of one run. */
interface RunLog {
  watcher: RunWatcher;
  secrets: string[];
  write(entry: CallLog[number]): void;
  running: number;
  /** A runner is not told when a run ends, so one that stays idle is forgotten. */
  idle: NodeJS.Timeout;
}

const IDLE_MS = 3_600_000;

/**
 * `runner`, keeping what AgentPrism's recordings lack: whole requests, nested calls, changes to files and latency.
 * `import` joins that with the run. Everything else of `runner`, such as `on`, `dispose` and `forceKill`, is forwarded.
 */
export function recordingRunner<Runner extends { run(prompt: string, options: never): Promise<unknown> }>(
  runner: Runner,
  { persistenceRoot, onError = warn }: RecordingRunnerOptions = {},
): Runner {
  const inner = runner as AgentRunner & Pick<AcpRunner, "on">;
  const scratch = openScratch();
  const logs = new Map<string, RunLog>();

  function safely<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      // Nor may the user's handler fail the run.
      Promise.resolve(error).then(onError).catch(warn);
      return undefined;
    }
  }

  function openLog(runId: string): RunLog {
    const file = callLogFile(runId, persistenceRoot);
    const secrets: string[] = [];
    const write: RunLog["write"] = (entry) =>
      safely(() => {
        const parts =
          "parts" in entry && entry.parts.map((one) => ({ ...one, patch: redactPatch(one.patch, secrets) }));
        const clean = redactor(secrets)(parts ? { ...entry, parts } : entry);
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        appendFileSync(file, `${JSON.stringify(clean)}\n`, { mode: 0o600 });
      });
    const forget = (): unknown => (log.running > 0 ? log.idle.refresh() : logs.delete(runId) && log.watcher.close());
    const log = {
      watcher: watchRun(scratch, write),
      secrets,
      write,
      running: 0,
      idle: setTimeout(forget, IDLE_MS).unref(),
    };
    logs.set(runId, log);
    return log;
  }

  /** Starts to record an attempt. It gives the options to send, and what to call when the attempt ends. */
  function record(prompt: string, options: RunOptions & { runId: string }) {
    const runId = options.runId.replace(/-nested\d+$/, "");
    const log = logs.get(runId) ?? openLog(runId);
    const call = callId(options);
    const request = portableRequest(prompt, plainRequest(options), FOLDER);
    const hasTools = profileOf(inner, options.model).tools;
    const events = callEvents(inner, options);
    const facts: CallFacts = { durationMs: 0 };
    const sent = { ...options };
    for (const [name, collect] of Object.entries(collectInto(facts))) {
      const both = (report: unknown): unknown => {
        safely(() => collect(report));
        return Reflect.get(options, name)?.(report);
      };
      Object.assign(sent, { [name]: both });
    }
    log.secrets.push(...credentialsIn(serversOf(options)));
    log.running++;
    const begun = hasTools && log.watcher.begin(call, { prompt, cwd: options.cwd ?? "" });
    const end = (outcome: { result: unknown } | { thrown: unknown }, durationMs: number): unknown => {
      log.running--;
      log.idle.refresh();
      events.stop();
      const tools = facts.history ? toolUses(events.withArguments(facts.history)) : hasTools ? undefined : [];
      const usage = facts.usage && wholeUsage(facts.usage, { ...facts, totals: events.totals });
      const ending =
        "thrown" in outcome
          ? { error: recordedError(runnerFailure(outcome.thrown)) }
          : { result: outcome.result as Json };
      log.secrets.push(...credentialsIn(tools));
      log.write({ event: "attempt", call, hash: options.callHash, ...request, ...ending, usage, durationMs, tools });
      return hasTools && log.watcher.end(call);
    };
    return { sent, begun, end };
  }

  async function run(prompt: string, options: RunOptions): Promise<unknown> {
    const { runId } = options ?? {};
    const recording = runId === undefined ? undefined : safely(() => record(prompt, { ...options, runId }));
    if (!recording) return inner.run(prompt, options);
    await recording.begun;
    const started = performance.now();
    const outcome = await (async () => inner.run(prompt, recording.sent))().then(
      (result) => ({ result }),
      (thrown) => ({ thrown }),
    );
    await safely(() => recording.end(outcome, Math.round(performance.now() - started)));
    if ("thrown" in outcome) throw outcome.thrown;
    return outcome.result;
  }

  // The target is not `runner` itself, since a proxy may not replace the `run` of a frozen one.
  return new Proxy({} as Runner, {
    has: (_target, name) => name in runner,
    get(_target, name) {
      const value: unknown = name === "run" ? run : Reflect.get(runner, name);
      return typeof value === "function" ? value.bind(runner) : value;
    },
  });
}

function warn(error: unknown): void {
  process.emitWarning(`agentprism-evals could not record part of a run: ${errorMessage(error)}`);
}
