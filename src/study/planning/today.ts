import type { Baseline, BaselineCall } from "../../baseline/baseline.js";
import { callsByStep } from "../../baseline/cases.js";
import { modelUseOf, retiredModels } from "../../baseline/retired-models.js";
import type { Source } from "../../baseline/source.js";
import { groupBy } from "../../data/group-by.js";
import { canonicalJson } from "../../data/json.js";
import { requestKey } from "../../model/request.js";
import type { RequestOptions } from "../../model/runner.js";
import type { SuiteContext } from "../context.js";
import { rerunOf } from "../trials/answer-trial.js";
import type { ChangedScript } from "./changed-script.js";
import { probe } from "./probe.js";

/** The runs that were recorded on one version of a script. */
type Version = [Source, ...Source[]];

type Rerunning = Pick<SuiteContext, "engine" | "root">;

type Script = Pick<ChangedScript, "text" | "workflows">;

/** By index, the options with which an older run's calls are made today. A call whose request has changed has none. */
type Lent = Map<number, RequestOptions>;

/** Each step's models, and one of its requests for each frame: the instructions, schema and tools. */
type Steps = Map<string, { models: Set<string | undefined>; frames: Map<string, RequestOptions> }>;

const OLDER = "it was recorded before the workflow last changed. Record it again.";

/**
 * A suite's runs as production would make them today. An older run lends the calls whose request is unchanged, under
 * today's model. Of several versions, today's is the one that `script` has `named`, or else the newest.
 */
export async function asOfToday(
  context: Rerunning,
  sources: Source[],
  script: Script | undefined,
): Promise<{ sources: Source[]; named: boolean }> {
  const updated = new Map<Source, Source>();
  let named = false;
  for (const runs of groupBy(sources, ({ baseline }) => baseline.workflow).values()) {
    const scripted = runs.filter(({ baseline }) => baseline.script !== undefined);
    const versions = [...groupBy(scripted, ({ baseline }) => modelUseOf(baseline).version).values()];
    const own = script && versions.length > 1 ? await versionOf(context, versions, script) : undefined;
    const today = own ?? newestOf(versions);
    const others = versions.filter((one) => one !== today);
    const edited = today ? await olderThan(context, today, others) : [];
    // A guard reruns every version under its script, so it needs no order.
    if (!today && !script) await checkAlike(context, versions);
    named ||= own !== undefined && edited.length > 0;
    for (const [source, older] of edited) updated.set(source, older);
    for (const [source, older] of afterMoves(runs.filter((run) => !updated.has(run)))) updated.set(source, older);
  }
  return { sources: sources.map((source) => updated.get(source) ?? source), named };
}

/** The version on whose runs `script` changes nothing. */
async function versionOf(context: Rerunning, versions: Version[], script: Script): Promise<Version | undefined> {
  const isSameText = ([{ baseline }]: Version): number => Number(baseline.script === script.text);
  for (const version of versions.toSorted((a, b) => isSameText(b) - isSameText(a))) {
    if (version.every(({ baseline }) => baseline.unreplayable) && !isSameText(version)) continue;
    if ((await olderThan(context, version, [version], script)).length === 0) return version;
  }
  return undefined;
}

/** The runs of the versions that do something else than `today`'s script, each with what it can lend. */
async function olderThan(
  context: Rerunning,
  today: Version,
  versions: Version[],
  script: Script = { text: today[0].baseline.script ?? "", workflows: today[0].baseline.workflows ?? {} },
): Promise<[Source, Source][]> {
  const older: [Source, Source][] = [];
  for (const version of versions) {
    const runs = [];
    for (const source of version) runs.push({ source, ...(await under(context, script, source, today)) });
    if (runs.some(({ differs }) => differs))
      for (const { source, lent, whole } of runs) older.push([source, lend(source, lent, whole)]);
  }
  return older;
}

/** Throws if it matters which of some versions is today's. */
async function checkAlike(context: Rerunning, versions: Version[]): Promise<void> {
  for (const version of versions) {
    const others = versions.filter((one) => one !== version);
    if ((await olderThan(context, version, others)).length === 0) continue;
    const names = versions.map(([{ name }]) => name).join(", ");
    throw new Error(
      `The baselines were recorded on ${versions.length} versions of the script (see ${names}), and do not say which is the newest. Set script to the path of today's, or remove the older baselines.`,
    );
  }
}

function newestOf(versions: Version[]): Version | undefined {
  if (versions.length < 2) return versions[0];
  const times = versions.map((runs) =>
    runs.reduce((last, { baseline }) => Math.max(last, modelUseOf(baseline).at ?? -1), -1),
  );
  const [newest, ...tied] = versions.filter((_, at) => times[at] === Math.max(...times));
  return tied.length > 0 || times.includes(-1) ? undefined : newest;
}

/** Reruns `source` for free on today's script. It is `whole` if nothing but its models would change. */
async function under(
  context: Rerunning,
  { text, workflows }: Script,
  source: Source,
  today: Version,
): Promise<{ lent: Lent; differs: boolean; whole?: Partial<Baseline> }> {
  const { baseline } = source;
  if (baseline.unreplayable) {
    const lent = byStep(source, stepsOf(today));
    return { lent, differs: baseline.calls.some(({ index, options }) => lent.get(index)?.model !== options.model) };
  }
  const rerun = rerunOf(context, { source, live: [], script: { path: "", text, workflows, asRecorded: [] } });
  const { status, touches, rows, requests, result } = await probe(rerun);
  const keyOf = ({ prompt, options }: Pick<BaselineCall, "prompt" | "options">): string =>
    requestKey({ prompt, options: { ...options, ...modelSettings({}) } });
  const served = new Set(rows.flatMap(({ recordedIndex }) => recordedIndex ?? []));
  const asked = groupBy(requests, keyOf);
  const lent: Lent = new Map();
  for (const call of baseline.calls) {
    const options = served.has(call.index) ? call.options : asked.get(keyOf(call))?.shift()?.options;
    if (options) lent.set(call.index, { ...call.options, ...modelSettings(options) });
  }
  const isWhole = status === "completed" && [lent.size, rows.length].every((calls) => calls === baseline.calls.length);
  const whole = isWhole ? { script: text, workflows: rerun.workflows, routing: rerun.routing, result } : undefined;
  return { lent, differs: touches, whole };
}

/** The runs from before a step moved to another model without an edit that shows, as in a trace or by a tier. */
function afterMoves(runs: Source[]): [Source, Source][] {
  const timeOf = ({ baseline }: Source): number => modelUseOf(baseline).at ?? Number.POSITIVE_INFINITY;
  // A script that names its models, or takes them from its arguments, still uses them all.
  const isTraced = runs.some(({ baseline }) => baseline.script === undefined);
  const routed = runs.flatMap(({ baseline: { routing } }) => [
    routing?.mainModel,
    ...Object.values(routing?.tiers ?? {}),
  ]);
  const retired = retiredModels(runs.map(({ baseline }) => ({ ...modelUseOf(baseline), version: "" })));
  const until = Math.max(...retired.flatMap(({ model, until }) => (isTraced || routed.includes(model) ? until : [])));
  const today = stepsOf(runs.filter((run) => timeOf(run) > until));
  return runs.filter((run) => timeOf(run) <= until).map((run) => [run, lend(run, byStep(run, today))]);
}

function stepsOf(runs: Source[]): Steps {
  const steps: Steps = new Map();
  for (const [step, calls] of callsByStep(runs)) {
    const all = calls.map(({ call }) => call.options);
    const frames = new Map(all.map((one) => [frameOf(one), one]));
    steps.set(step, { models: new Set(all.map(({ model }) => model)), frames });
  }
  return steps;
}

function frameOf({ instructions, schema, tools }: RequestOptions): string {
  return canonicalJson([instructions, schema, tools]);
}

/** Without a script to rerun, a call is lent if it has the model, or else the frame, of one of today's. */
function byStep({ baseline }: Source, today: Steps): Lent {
  const lent: Lent = new Map();
  for (const { index, step, options } of baseline.calls) {
    const now = today.get(step);
    const like = now?.models.size === 1 && now.frames.get(frameOf(options));
    if (!now || now.models.has(options.model)) lent.set(index, options);
    else if (like) lent.set(index, { ...options, ...modelSettings(like) });
  }
  return lent;
}

function modelSettings({ model, tier, mode, configOptions, settings }: RequestOptions): RequestOptions {
  return { model, tier, mode, configOptions, settings };
}

function lend(source: Source, lent: Lent, whole?: Partial<Baseline>): Source {
  const { baseline } = source;
  const calls = baseline.calls.map((call): BaselineCall => {
    const options = lent.get(call.index);
    if (!options || canonicalJson(options) === canonicalJson(call.options)) return call;
    const { hash: _hash, asked: _asked, backend: _backend, modelResolved: _model, usage, ...kept } = call;
    return { ...kept, options, usage: usage && { ...usage, cost: 0 } };
  });
  const today = { ...baseline, calls, ...(whole ?? { unreplayable: baseline.unreplayable ?? OLDER }) };
  return { ...source, baseline: today, older: { recorded: baseline, lent: new Set(lent.keys()) } };
}
