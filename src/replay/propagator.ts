import { headlessReply } from "../agentprism/embedded/checkpoint.js";
import { type Settle, settlementOrder } from "../agentprism/settlement.js";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { checkpointCall, type RunCall, recordedAnswer, startCall } from "../baseline/run-call.js";
import type { CheckpointOptions } from "../baseline/run-settings.js";
import { WorkflowError } from "../data/errors.js";
import { toPortable } from "../data/folder.js";
import { groupBy } from "../data/group-by.js";
import type { Json } from "../data/json.js";
import { answerOf } from "../model/calls/observe-call.js";
import { stepNames } from "../model/label.js";
import { callId, occurrenceCounter, portableRequest, type Request } from "../model/request.js";
import type { RunOptions } from "../model/runner.js";
import { editsOf } from "../workspace/change.js";
import { requestFor } from "./candidate.js";
import { type Failure, failureOf } from "./failure.js";
import { attemptCall, type LiveSetting } from "./isolate-call.js";
import { whyUnsendable } from "./obstacles.js";
import { type RecordedCalls, recordedCalls } from "./recorded-calls.js";
import { type RerunFiles, rerunFiles } from "./rerun-files.js";
import { type Target, targetFor } from "./targets.js";

/** One call of a rerun. `recorded` is the baseline's call with the same request. */
interface Visit {
  call: RunCall;
  recorded?: BaselineCall;
  mode: "served" | "live-target" | "live";
  /** Its place in the order in which answers reach the script. */
  rank: number;
  /** Settles once the files are ready for it. */
  ready?: Promise<unknown>;
}

/** What a rerun is of. */
export interface Rerun extends LiveSetting {
  baseline: Baseline;
  live: Target[];
  /** Serve the calls that wrote, too. That is right only for as long as nothing runs live. */
  serveWrites?: boolean;
  /** Give the script each answer as it comes, and not in its recorded order. */
  unordered?: boolean;
}

/** Answers one rerun of a script: from the baseline where a request is unchanged, and live where it is not. */
export class Propagator {
  readonly visits: Visit[] = [];
  readonly recorded: RecordedCalls;
  readonly #rerun: Rerun;
  readonly #byId = new Map<string, Visit>();
  readonly #byStep: Map<string, BaselineCall[]>;
  readonly #occurrenceOf = occurrenceCounter();
  readonly #settle: Settle;
  /** Errors that reached the script, by call. A retry takes its call's error back. */
  readonly #errors = new Map<object, Failure>();
  readonly #files: RerunFiles;

  constructor(rerun: Rerun) {
    this.#rerun = rerun;
    this.recorded = recordedCalls(rerun.baseline);
    this.#byStep = groupBy(
      rerun.baseline.calls.filter(({ kind }) => kind === "agent"),
      ({ step }) => step,
    );
    this.#files = rerunFiles(rerun.baseline, rerun.files?.serve);
    this.#settle = settlementOrder(!rerun.unordered);
  }

  /** The first error that says nothing about the candidate. It stands whatever the script made of it. */
  get error(): Failure | undefined {
    return this.#errors.values().next().value;
  }

  /** The runner's `run`. */
  readonly run = async (prompt: string, options: RunOptions): Promise<unknown> => {
    const { cwd } = this.#rerun;
    const visit = this.#byId.get(callId(options)) ?? this.#visit(portableRequest(prompt, options, cwd), options);
    this.#errors.delete(visit);
    const inTurn = <T>(answer: Promise<T>): Promise<T> => this.#settle(visit.rank, answer.finally(options.onAnswered));
    const ready = visit.ready ?? Promise.resolve();
    if (visit.mode === "served") return inTurn(ready.then(() => recordedAnswer(visit.call, cwd)));
    const obstacle = this.error ?? this.#obstacleTo(visit);
    if (obstacle) {
      this.#errors.set({}, obstacle);
      throw new WorkflowError(obstacle.message, obstacle.code);
    }
    const { signal, runId, callIndex, callHash, onThoughts } = options;
    const identity = { signal, runId, callIndex, callHash, onThoughts };
    const attempting = ready.then(() => attemptCall(visit.call, this.#rerun, identity));
    const attempt = await inTurn(attempting);
    const failure = failureOf(visit.call);
    if (failure?.outcome === "error" && failure.code !== "WORKFLOW_ABORTED") this.#errors.set(visit, failure);
    if (editsOf(attempt.diff)) this.#files.changed();
    return answerOf(attempt);
  };

  /** For `exec.confirm`. A checkpoint that the baseline lacks gets what the script would get with nobody there. */
  readonly confirm = async (text: string, options: CheckpointOptions): Promise<unknown> => {
    const { cwd } = this.#rerun;
    const [prompt, question] = toPortable<[string, CheckpointOptions]>([text, options], cwd);
    const recorded = this.recorded.checkpoint(prompt, question);
    const index = this.visits.length;
    const call = recorded ? { ...recorded, index } : checkpointCall(index, prompt, question, null);
    this.visits.push({ call, recorded, mode: recorded ? "served" : "live", rank: call.settled });
    if (recorded) return this.#settle(recorded.settled, recordedAnswer(recorded, cwd));
    call.result = headlessReply(text, options) as Json;
    return call.result;
  };

  /** The visit of the call that the engine's manifest lists under this identity. */
  visitOf(identity: Pick<RunOptions, "runId" | "callIndex">): Visit | undefined {
    return this.#byId.get(callId(identity));
  }

  #visit(request: Request, options: RunOptions): Visit {
    const { baseline, models, serveWrites } = this.#rerun;
    const index = this.visits.length;
    const recorded = this.recorded.agent(request);
    const occurrence = options.occurrence ?? this.#occurrenceOf(request.prompt, request.options.schema);
    const label = request.options.label ?? "";
    const { stem, split } = stepNames(label);
    const step = recorded?.step ?? (baseline.app ? label : this.#byStep.has(split) ? split : stem);
    const peers = this.#byStep.get(step) ?? [];
    const like = recorded ?? peers.find((call) => call.label === label) ?? peers[0];
    const callIndex = recorded?.index ?? (like?.label === label ? like.index : undefined);
    const candidate = targetFor(this.#rerun.live, {
      step,
      label,
      index: callIndex,
      options: (recorded ?? request).options,
    });
    const isServed = recorded !== undefined && !candidate && (serveWrites || this.#files.canServe(recorded));

    const rank = like?.settled ?? baseline.calls.length + index + 1;
    const asked = recorded ?? request;
    const visit: Visit =
      recorded && isServed
        ? { call: { ...recorded, index }, recorded, mode: "served", rank }
        : {
            call: {
              ...startCall(index, requestFor(asked, candidate ?? {}, models), recorded?.occurrence ?? occurrence),
              step,
            },
            recorded,
            mode: candidate ? "live-target" : "live",
            rank,
          };
    if (!serveWrites) visit.ready = this.#files.reach(like, isServed);
    this.visits.push(visit);
    this.#byId.set(callId(options), visit);
    return visit;
  }

  /** A changed request has no recorded call of its own, so its step's calls tell what it needs. */
  #obstacleTo({ call, recorded }: Visit): Failure | undefined {
    const like = recorded ? [recorded] : (this.#byStep.get(call.step) ?? []);
    const reason =
      like.find((one) => one.untestable && !one.answerLost)?.untestable ??
      whyUnsendable(like, this.#rerun.runner, call.options.model) ??
      (like.some((one) => one.wroteInWorktree)
        ? "it edits a worktree of its own, which a rerun lacks. Test that step alone"
        : undefined);
    if (reason === undefined) return undefined;
    return { outcome: "error", code: "REPLAY_TARGET_INVALID", message: `"${call.label}" cannot run live: ${reason}` };
  }
}
