import type { RunCall } from "../../baseline/run-call.js";
import { canonicalJson, isRecord, type Json, own, sha256 } from "../../data/json.js";
import { requestKey } from "../../model/request.js";
import type { ReviewItem } from "../../rulings/differences.js";
import { turnsOf } from "../log/conversation-excerpt.js";
import { type Answered, liveCalls, type Recorded, referenceOf, toolResultsOf, type Work } from "./work.js";

/** An answer to a case. One that broke has none. */
export interface CaseAnswer {
  work: Recorded & Pick<Extract<Work, { call: unknown }>, "requests">;
  answer?: Json;
  files?: { diff: string };
}

/** The digest by which rulings know a case. It is of what was asked, and not of which model, file or run it was in. */
export function rulingKey({ source: { baseline }, call, turns }: Recorded): string {
  const { git, files, workflow, args, calls } = baseline;
  const { prompt = "", options = {}, saw = 0 } = call ?? calls[0] ?? {};
  const request = askedKey({ prompt, options });
  const results = turns && toolResultsOf(turns);
  const usesTools = (call ? [call] : calls).some((one) => one.wrote || one.tools?.length);
  const seen = usesTools && [git?.commit, files?.start, files?.changes.slice(0, saw)];
  return sha256(canonicalJson([request, call ? results : [workflow, args], seen])).slice(0, 16);
}

function askedKey({ prompt, options }: Pick<RunCall, "prompt" | "options">): string {
  const { instructions, messages, tools, schema, images } = options;
  return requestKey({ prompt, options: { instructions, messages, tools, schema, images } });
}

/** An answer beside the recorded one, as rulings know them and as `review` shows them. */
export function differenceOf({ work, answer = null, files }: CaseAnswer): ReviewItem {
  const { source, call } = work;
  const shown = { source, call: shownCall(work) };
  const changes = source.baseline.files?.changes.filter(({ by }) => (call ? by === call.index : by !== undefined));
  return {
    step: call?.step ?? "$result",
    request: rulingKey(work),
    prompt: referenceOf(shown).task,
    conversation: turnsOf(shown),
    recorded: { answer: referenceOf(work).reference, diff: changes?.map(({ change }) => change).join("") || undefined },
    fresh: { answer, diff: files?.diff || undefined },
  };
}

/** Today's request. A conversation keeps its tools' results, and not the recorded model's turns, which would give it away. */
function shownCall({ call: first, turns, requests }: CaseAnswer["work"]): Recorded["call"] {
  if (!first) return undefined;
  const last = turns?.at(-1)?.call ?? first;
  const { prompt, options } = requests?.get(last) ?? last;
  const given = (requests?.get(first) ?? first).options.messages?.length ?? 0;
  const messages = options.messages?.filter(({ role }, at) => at < given || role !== "assistant");
  return { ...last, prompt, options: { ...options, messages } };
}

/**
 * What rulings and known answers are asked about. A rerun whose result only passes on one step's new answer stands or
 * falls with that answer, so that nobody reviews the same difference twice.
 */
export function ruledPart(answered: Answered): CaseAnswer {
  const { work, answer, files, report, calls } = answered;
  if ("call" in work || files || answer === undefined) return answered;
  const { source } = work;
  const recordedAs = (one: RunCall): Recorded["call"] =>
    work.script
      ? source.baseline.calls.find((call) => call.label === one.label && askedKey(call) === askedKey(one))
      : source.baseline.calls[report.calls[calls.indexOf(one)]?.recordedIndex ?? -1];
  const live = liveCalls(answered).map((one) => ({ one, call: recordedAs(one) }));
  const changed = live.filter(({ one, call }) => !isSame(one.result, call?.result) || one.prompt !== call?.prompt);
  const [only, ...others] = changed.length > 0 ? changed : live;
  if (!only?.call || others.length > 0 || only.one.prompt !== only.call.prompt) return answered;
  const isPassedOn = (changed.length === 0) === isSame(answer, source.baseline.result);
  return isPassedOn && differsOnlyBy(only.one.result, answer, source.baseline.result)
    ? { work: { source, call: only.call }, answer: only.one.result }
    : answered;
}

function differsOnlyBy(part: unknown, result: unknown, recorded: unknown): boolean {
  if (isSame(result, recorded) || holds(part, result)) return true;
  if (!isRecord(result) || !isRecord(recorded)) return false;
  return Object.keys({ ...result, ...recorded }).every((key) =>
    differsOnlyBy(part, own(result, key), own(recorded, key)),
  );
}

function holds(whole: unknown, value: unknown): boolean {
  return isSame(whole, value) || (isRecord(whole) && Object.values(whole).some((one) => holds(one, value)));
}

function isSame(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}
