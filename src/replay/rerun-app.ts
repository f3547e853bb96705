import type { AppSetting } from "../apps/app.js";
import { passOn } from "../apps/live-calls.js";
import type { AppAnswerer, AppCall } from "../apps/model-calls.js";
import { callPairer } from "../apps/pair-calls.js";
import { NOT_REDIRECTED, runApp } from "../apps/run-app.js";
import type { Baseline } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import { errorCode, isAnswerFault, WorkflowError } from "../data/errors.js";
import { canonicalJson, isRecord, type Json, own } from "../data/json.js";
import { volatileIn, withoutVolatile } from "../data/volatile.js";
import { NOT_BOUGHT } from "../model/answers/stored-answers.js";
import type { Thought } from "../model/conversation.js";
import { requestKey } from "../model/request.js";
import { marksIn, redactedLike, unredacted } from "../secrets/secrets.js";
import type { Failure } from "./failure.js";
import type { Propagator, Rerun } from "./propagator.js";
import { targetFor } from "./targets.js";

/** Today's app, as the reruns of a suite have it. */
export interface RerunApp extends AppSetting {
  /** The steps of all its baselines. A call under any other name may be an edit of one. */
  steps: Set<string>;
  /** The places in its result that are known to hold a new UUID in every run. */
  newIds: Set<string>;
  isDryRun: boolean;
  /** How many of its runs may go at once. */
  concurrency: number;
}

type AppEnding = { result?: Json; error?: Failure };
/** Whether the app itself made the `token` that stands at `place` in its result, where the baseline has `old`. */
type IsOwn = (token: string, old: string, place: string) => boolean;

const LONGEST_RUN_MS = 600_000;
const DAY_MS = 86_400_000;

/** Runs today's app on a baseline's arguments, with `propagator` answering its calls. */
export async function rerunApp(app: RerunApp, rerun: Rerun, propagator: Propagator): Promise<AppEnding> {
  const { baseline, live, signal } = rerun;
  if (app.isDryRun)
    return { error: { outcome: "error", code: NOT_BOUGHT, message: "A dry run does not run the app." } };
  const started = Date.now();
  const [answerer, repeater] = withRepeater(answererOf(app, rerun, propagator));
  // A trial brings its own time limit, which allows for its waits.
  const setting = { ...app, timeoutMs: signal ? 0 : app.timeoutMs };
  const args = unredacted(baseline.args, []);
  const run = await runApp(setting, { args, answerer, signal });
  if (run.failure?.outcome === "error") return { error: run.failure };

  const { visits } = propagator;
  const answers = new Set(baseline.calls.map(({ step, result }) => canonicalJson([step, result])));
  const isAsRecorded = visits.every(({ call }) => answers.has(canonicalJson([call.step, call.result])));
  const seen = new Set(visits.map(({ call }) => call.step));
  // After an answer that differs, the app may have good reason to leave a step out.
  const due = baseline.calls.find((call) => isAsRecorded && targetFor(live, call) && !seen.has(call.step));
  if (due || (visits.length === 0 && !run.failure)) {
    const what = due ? `The swapped step "${due.step}" was never seen.` : "No model call was seen.";
    const message = [what, NOT_REDIRECTED, ...(run.failure ? [`Also, ${run.failure.message}`] : [])].join(" ");
    return { error: { outcome: "error", code: "APP_NOT_REDIRECTED", message } };
  }
  if (run.failure) return { error: run.failure };
  const clock = { before: Date.parse(baseline.recordedAt ?? ""), now: started };
  const doubted = new Map<string, string>();
  const isOwn: IsOwn = (token, old, place) => {
    if (run.data.has(token)) return false;
    if (withoutVolatile(token) !== "<uuid>") return run.volatile.has(token) || (movedWith(clock, token, old) ?? true);
    if (!app.newIds.has(place)) doubted.set(place, token);
    return app.newIds.has(place);
  };
  const given = redactedLike(run.result, baseline.result);
  const result = withRecordedMoments(given, baseline.result, isOwn) as Json;
  if (doubted.size === 0) return { result };

  // On the same answers, a UUID that the app looks up comes again, and one that it makes does not.
  const again = await runApp(setting, { args, answerer: repeater, signal });
  if (again.failure) return { error: { ...again.failure, outcome: "error" } };
  for (const [place, token] of doubted) if (!volatileIn(again.result).includes(token)) app.newIds.add(place);
  return { result: withRecordedMoments(given, baseline.result, isOwn) as Json };
}

/** `answerer`, and one that gives a later run the answers that it gave, and buys none. */
function withRepeater(answerer: AppAnswerer): [AppAnswerer, AppAnswerer] {
  const given: { asked: AppCall; answer: Promise<unknown> }[] = [];
  const keep = <T>(asked: AppCall, answer: Promise<T>): Promise<T> => {
    given.push({ asked, answer });
    return answer;
  };
  const repeat = async <T>(call: AppCall): Promise<T> => {
    const key = requestKey(call);
    const found =
      given.find(({ asked }) => requestKey(asked) === key) ??
      given.find(({ asked }) => asked.options.label === call.options.label);
    if (!found) throw new Error(`On the same answers, its first run did not ask for "${call.options.label}".`);
    given.splice(given.indexOf(found), 1);
    return found.answer as Promise<T>;
  };
  const keeping: AppAnswerer = {
    step: (call, signal) => keep(call, answerer.step(call, signal)),
    other: (call, signal) => keep(call, answerer.other(call, signal)),
  };
  return [keeping, { step: repeat, other: repeat }];
}

/** What an app that has not changed would ask, without running it. */
export async function rehearseApp({ calls, result }: Baseline, propagator: Propagator): Promise<AppEnding> {
  for (const { prompt, options, index } of calls)
    await propagator.run(prompt, { ...options, callIndex: index }).catch(() => {});
  return { result };
}

function answererOf({ steps }: RerunApp, { baseline, live, runner }: Rerun, propagator: Propagator): AppAnswerer {
  const pair = callPairer(baseline.calls, new Set([...steps, ...baseline.calls.map(({ step }) => step)]));
  const marks = marksIn(baseline);
  const others = [...(baseline.app?.others ?? [])];
  let count = 0;
  return {
    async step({ prompt, options, occurrence, untestable }, signal) {
      const today = redactedLike({ prompt, options }, marks);
      const like = pair(today);
      // An app has no recorded source, so the control of an edited call is the recorded request, asked again.
      const isControl = live.some((target) => "callIndex" in target && target.callIndex === like?.index);
      const asked = like && isControl ? like : today;
      if (untestable && (!like || requestKey(like) !== requestKey(asked)))
        throw new WorkflowError(`"${options.label}" cannot run live: ${untestable}`, "REPLAY_TARGET_INVALID");
      const identity = { runId: `${++count}`, callIndex: like?.index ?? -1 };
      let thoughts: Thought[] | undefined;
      const given = { label: like?.label ?? options.label, occurrence, signal, ...identity };
      await propagator
        .run(asked.prompt, { ...asked.options, ...given, onThoughts: (own) => (thoughts = own) })
        .catch((error) => isAnswerFault(errorCode(error)) || Promise.reject(error));
      const call = propagator.visitOf(identity)?.call as RunCall;
      // With the recorded reply, the app's next request is the recorded one too.
      const isSame = like && "result" in like && canonicalJson(call.result) === canonicalJson(like.result);
      return unredacted(isSame ? like : { ...call, thoughts }, []);
    },
    async other(asked, signal) {
      const equal = others.filter(({ key }) => key === requestKey(asked));
      return (equal[asked.occurrence] ?? equal.at(-1))?.reply ?? passOn(runner, asked, signal);
    },
  };
}

/** Whether a timestamp is as far from the `old` one as this run is from the recording. Not every form can be read. */
function movedWith({ before, now }: { before: number; now: number }, token: string, old: string): boolean | undefined {
  const timeOf = (text: string): number => Number(text) * (Number(text) < 1e10 ? 1000 : 1) || Date.parse(text);
  const shift = timeOf(token) - timeOf(old);
  if (Number.isNaN(shift)) return undefined;
  if (/:|^[\d.]+$/.test(token)) return Math.abs(shift - (now - before)) < LONGEST_RUN_MS;
  const daysIn = (zone: number): number => Math.floor((now - zone) / DAY_MS) - Math.floor((before - zone) / DAY_MS);
  return [0, new Date().getTimezoneOffset() * 60_000].map(daysIn).includes(Math.round(shift / DAY_MS));
}

/** A result with the recorded value wherever it differs only in timestamps and UUIDs that are the app's own. */
function withRecordedMoments(value: unknown, recorded: unknown, isOwn: IsOwn, path = ""): unknown {
  const within = (item: unknown, key: string | number) =>
    withRecordedMoments(item, own(Object(recorded), `${key}`), isOwn, `${path}/${Array.isArray(value) ? "" : key}`);
  if (Array.isArray(value)) return value.map(within);
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, within(item, key)]));
  if (typeof value !== typeof recorded || typeof value === "object") return value;
  const [now, then] = [String(value), String(recorded)];
  if (withoutVolatile(now) !== withoutVolatile(then)) return value;
  const old = volatileIn(then);
  const foreign = volatileIn(now).filter(
    (token, at) => token !== old[at] && !isOwn(token, old[at] ?? "", `${path} ${at}`),
  );
  return foreign.length === 0 ? recorded : value;
}
