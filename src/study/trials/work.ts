import type { BaselineCall } from "../../baseline/baseline.js";
import { callsIn } from "../../baseline/cases.js";
import type { Turns } from "../../baseline/conversations.js";
import type { RunCall } from "../../baseline/run-call.js";
import type { Source } from "../../baseline/source.js";
import type { CascadePolicy } from "../../cascade/policy.js";
import { groupBy } from "../../data/group-by.js";
import { canonicalJson, type Json, type JsonSchema, mapStrings, sha256 } from "../../data/json.js";
import { withoutTimestamps, withoutVolatile } from "../../data/volatile.js";
import type { StoredAnswersOptions } from "../../model/answers/stored-answers.js";
import { type ToolDefinition, withoutImages } from "../../model/conversation.js";
import type { Receipt } from "../../model/money/receipt.js";
import { requestKey } from "../../model/request.js";
import type { Candidate } from "../../replay/candidate.js";
import type { Failure } from "../../replay/failure.js";
import type { ReplayReport } from "../../replay/replay-report.js";
import type { Target } from "../../replay/targets.js";
import type { Fields } from "../../scoring/fields/field.js";
import type { Score } from "../../scoring/score.js";
import { credentialsIn } from "../../secrets/credentials.js";
import { marksIn, requestRedactor } from "../../secrets/secrets.js";
import type { Case } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { SuiteContext } from "../context.js";
import { modelOf, priceOf } from "../money/pricing.js";
import type { ChangedScript } from "../planning/changed-script.js";
import { recordedConversation } from "./conversation-answer.js";

/** What a case is: one recorded call, the conversation that starts with it, or a whole recorded run. */
export interface Recorded {
  source: Source;
  call?: BaselineCall;
  turns?: Turns;
}

/** A candidate, or a cascade: the recorded request, answered by a `policy`. */
export type Substitute = Candidate & { policy?: CascadePolicy };

/** The models that a substitute puts in the recorded one's place. */
export function modelsOf({ model, policy }: Substitute): string[] {
  if (!policy) return model ? [model] : [];
  return [policy.first.model, ...(policy.keep.rule === "agreed" ? [policy.keep.second.model] : [])];
}

/** What a trial does: answer one recorded call again, play a conversation, or rerun the workflow with some changes. */
export type Work = {
  source: Source;
  trial: number;
} /** `request` is asked in the place of the recorded one, and `requests` in that of each turn. */ & (
  | {
      call: BaselineCall;
      turns?: Turns;
      candidate: Substitute;
      request?: RunCall;
      requests?: Map<BaselineCall, RunCall>;
    }
  | { live: (Target & Substitute)[]; script?: ChangedScript }
);

/** The terms on which a trial runs: what stops it, and what it may buy. */
export interface TrialTerms extends Pick<SuiteContext, "limit" | "onWaited"> {
  signal?: AbortSignal;
  logprobs?: StoredAnswersOptions["logprobs"];
  /** The rules by which a conversation's tool calls match the recorded ones. */
  fields?: Fields;
}

/** Runs one trial within the run's concurrency and time-out. */
export type Schedule = <T>(trial: (terms: TrialTerms) => Promise<T>) => Promise<T>;

/** What came of a trial's work, before it is scored. */
export interface Answered {
  work: Work;
  answer?: Json;
  failure?: Failure;
  /** What it is held against, where that is not the recorded answer. */
  against?: Json;
  /** Served and live, in the order of `report.calls`. */
  calls: RunCall[];
  report: ReplayReport;
  receipts: Receipt[];
  played?: Played;
  signals?: Trial["signals"];
  /** Set for a trial that writes: its changes, and how they score. */
  files?: { diff: string } & Pick<Trial, "outcome" | "reason" | "cause">;
}

/** How a model played a conversation. */
interface Played {
  /** Each recorded turn with what the model did in its place, if it got to the end. */
  turns: { call: BaselineCall; answer: Json }[];
  /** Why it did not: it made a call that has no recorded result, or left one out. */
  departure?: Score;
  notes: string[];
}

/** What an answer is held against. */
export interface Reference {
  /** All that the model was asked, as text. */
  task: string;
  reference: Json;
  schema?: JsonSchema;
  tools?: ToolDefinition[];
}

/** Work in which nothing is changed is the control's. */
export function isControl(work: Work): boolean {
  const isPlain = ({ model, instructions, policy }: Substitute): boolean => !model && !instructions && !policy;
  return "call" in work ? !work.request && isPlain(work.candidate) : !work.script && work.live.every(isPlain);
}

/** The calls of a trial that a model answered, or was about to. */
export function liveCalls({ calls, report }: Pick<Answered, "calls" | "report">): RunCall[] {
  return calls.filter(({ kind }, at) => kind === "agent" && report.calls[at]?.mode !== "served");
}

/** What keeps a judge's stored answers on one case apart from those on others. */
export function sampleOf({ source, call }: Recorded): { sample: string; occurrence?: number } {
  return { sample: call ? source.sampleOf(call.prompt) : source.sample, occurrence: call?.occurrence };
}

/** The id of a case. */
export function caseIdOf({ source, call }: Recorded): string {
  return call ? `${source.name}#${call.index}` : source.name;
}

/** A case as a verdict knows it, apart from its outcomes. */
export function caseOf(context: SuiteContext, { source, call, turns }: Recorded): Omit<Case, "outcomes"> {
  const { name, baseline } = source;
  const calls = call ? callsIn({ call, turns }) : baseline.calls;
  const requests = calls.map(({ prompt, options }) => [prompt, options]);
  return {
    id: caseIdOf({ source, call }),
    baseline: name,
    file: source.file,
    label: call?.label ?? baseline.workflow,
    input: inputOf({ source, call, turns }),
    recorded: priceOf(context, calls),
    ...(source.older && (!call || call !== source.older.recorded.calls[call.index]) && { lent: true }),
    ...(marksIn(requests).length > 0 && { redacted: true }),
  };
}

/**
 * Two cases are one input if they ask the same, of the same files, apart from timestamps and UUIDs. Two runs are one
 * input if all their requests are, as when a file was copied.
 */
export function inputOf({ source: { baseline }, call, turns }: Recorded): string {
  const calls = call ? [call] : baseline.calls;
  const { git, files: history } = baseline;
  const seen = [git, history?.start, history?.changes.slice(0, call?.saw ?? 0)];
  const usesTools = calls.some(({ tools, wrote }) => wrote || tools?.length);
  // An agent with tools can look a UUID up, and find another record behind each.
  const steady = usesTools ? withoutTimestamps : withoutVolatile;
  const requests = calls.map((one) => steadyKey(one, steady));
  const results = turns && toolResultsOf(turns);
  const args = steady(canonicalJson(call ? results : baseline.args));
  return sha256(canonicalJson([args, requests, usesTools ? seen : undefined])).slice(0, 16);
}

/** What the tools of a conversation answered, whatever the order in which they were called. */
export function toolResultsOf(turns: NonNullable<Recorded["turns"]>): string[] {
  return turns.flatMap(({ sequel }) => sequel?.results.map(({ content }) => content) ?? []).sort();
}

/** Every study and every plan that has a call asks for its key, and a long prompt takes a while to digest. */
const steadyKeys = new WeakMap<BaselineCall, Map<unknown, string>>();

function steadyKey(call: BaselineCall, steady: (text: string) => string): string {
  const known = steadyKeys.get(call) ?? new Map<unknown, string>();
  const key = known.get(steady) ?? requestKey(mapStrings({ prompt: call.prompt, options: call.options }, steady));
  steadyKeys.set(call, known.set(steady, key));
  return key;
}

/** What the answers to a case are held against. */
export function referenceOf({ source, call, turns }: Recorded): Reference {
  if (turns) return { ...referenceOf({ source, call: turns.at(-1)?.call }), reference: recordedConversation(turns) };
  if (call) {
    const { instructions, messages, schema, tools } = call.options;
    const history = messages?.map(({ role, content }) => {
      const parts = content.map(withoutImages).map((part) => (part.type === "text" ? part.text : JSON.stringify(part)));
      return `${role}: ${parts.join("\n")}`;
    });
    const task = [instructions, tools && `Tools: ${JSON.stringify(tools)}`, ...(history ?? [call.prompt])];
    return { task: task.filter(Boolean).join("\n\n"), reference: call.result ?? null, schema, tools };
  }
  const { workflow, args, result } = source.baseline;
  const input = JSON.stringify(requestRedactor(credentialsIn(args))(args ?? {}));
  return { task: `Give the result of the workflow "${workflow}" for this input: ${input}`, reference: result };
}

/** The calls of one step that were recorded on one model. `name` is how a plan knows them. */
export interface StepPart<T> {
  step: string;
  name: string;
  /** The model spec that the calls asked for, if the step has several. */
  from?: string;
  models: string[];
  calls: T[];
}

/** A step that runs on several models, such as a jury, has one part for each. */
export function partsOf<T extends { call: BaselineCall }>(step: string, calls: T[]): StepPart<T>[] {
  const byModel = [...groupBy(calls, ({ call }) => call.options.model ?? "default")];
  return byModel.map(([from, own]) => ({
    step,
    ...(byModel.length > 1 ? { name: `${step} (${from})`, from } : { name: step }),
    models: [...new Set(own.map(({ call }) => modelOf(call) ?? "default"))],
    calls: own,
  }));
}
