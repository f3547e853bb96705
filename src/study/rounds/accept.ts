import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Baseline, BaselineCall } from "../../baseline/baseline.js";
import { saveBaseline } from "../../baseline/save-baseline.js";
import type { Source } from "../../baseline/source.js";
import { canonicalJson, sha256 } from "../../data/json.js";
import { whyNoRerun } from "../../replay/obstacles.js";
import { acceptedTrial } from "../../verdict/by-run.js";
import type { Comparison } from "../../verdict/comparison.js";
import { isPositive } from "../../verdict/decision.js";
import type { Standing } from "../../verdict/next-round.js";
import type { ChangedScript } from "../planning/changed-script.js";
import { type Probe, probe } from "../planning/probe.js";
import type { Setup } from "../setup.js";
import { answerTrial, rerunOf } from "../trials/answer-trial.js";
import { inputOf } from "../trials/work.js";
import type { SuiteRun } from "./run-rounds.js";

/** Where the files go that new baselines take the place of. No glob of JSON files matches them. */
const REPLACED = "fixtures/replaced";

type ScriptRerun = { source: Source; script: ChangedScript; live: [] };
type Renewed = Pick<Baseline, "calls" | "result">;

/** Makes a script that has passed the recorded one, in each baseline that it changes. */
export async function acceptScript(
  setup: Setup,
  script: ChangedScript,
  standing: Standing,
  run: SuiteRun,
): Promise<void> {
  const { study } = standing.comparison;
  const note = (text: string): void => run.log({ kind: "note", study: study.id, text });
  if (setup.context.app) return note("No baseline was changed: delete those of an app, and record them again.");
  if (!("verdict" in standing) || !isPositive(standing.verdict) || setup.options.plan)
    return note(`No baseline was changed: ${script.path} must first pass its guard, in a suite with no plan.`);
  const [saved, left]: [Baseline[], string[]] = [[], []];
  for (const { older, ...today } of setup.sources) {
    const source = { ...today, baseline: older?.recorded ?? today.baseline };
    if (whyNoRerun(source.baseline)) continue;
    const rerun: ScriptRerun = { source, script, live: [] };
    const { workflows, routing } = rerunOf(setup.context, rerun);
    const probed = await probe(rerunOf(setup.context, rerun));
    if (!probed.touches) continue;
    const renewed = await renew(setup, rerun, { probed, comparison: standing.comparison }, run);
    const recordedAt = new Date().toISOString();
    const baseline = { ...source.baseline, ...renewed, script: script.text, workflows, routing, recordedAt };
    const isWhole = renewed && !(await probe({ baseline, engine: setup.context.engine })).touches;
    if (isWhole && (await replace(setup.context.root, source, baseline))) saved.push(baseline);
    else left.push(source.file ?? source.name);
  }
  const carried = saved.flatMap(({ calls }) => calls.filter(({ carriedOver }) => carriedOver)).length;
  note(`Baselines that now hold ${script.path}: ${saved.length} more. The files that they replace are in ${REPLACED}.`);
  if (carried > 0)
    note(
      `${carried} of their calls keep the answer that was given to the earlier request, and are marked carriedOver.`,
    );
  if (left.length > 0)
    note(`These were left as they are, and need to be recorded or imported again: ${left.join(", ")}.`);
}

/** A run is taken from a rerun that passed or was accepted. If it only held at its steps, its answers are carried over. */
async function renew(
  { context }: Setup,
  rerun: ScriptRerun,
  { probed: { successors }, comparison }: { probed: Probe; comparison: Comparison },
  { schedule, log }: SuiteRun,
): Promise<Renewed | undefined> {
  const { source } = rerun;
  const { calls: recorded, result } = source.baseline;
  const input = inputOf({ source });
  const one = comparison.study.cases.find((own) => own.input === input);
  const passed = comparison.trials("candidate").find((own) => own.case === one?.id && own.outcome === "pass");
  const accepted = one && acceptedTrial(comparison, one);
  const { trial } = accepted ?? passed ?? {};
  if (trial !== undefined) {
    const answered = await schedule((terms) =>
      answerTrial({ ...context, ...terms }, { ...rerun, trial }, terms.signal),
    );
    log({ kind: "receipts", study: comparison.study.id, receipts: answered.receipts });
    const isNew = (call: BaselineCall): boolean => answered.report.calls[call.index]?.recordedIndex === undefined;
    // A baseline's history of files names its calls by their places.
    const isMoved = answered.calls.some((call) => isNew(call) || recorded[call.index]?.prompt !== call.prompt);
    if (!answered.failure && !(isMoved && [...recorded, ...answered.calls].some(({ wrote }) => wrote))) {
      // The probe knows what the script asked for, where `models` sent a request elsewhere.
      const { requests } = await probe(rerunOf(context, rerun), answered.calls.filter(isNew));
      const calls = answered.calls.map((call) => {
        const like = recorded.find(({ label }) => label === call.label);
        const settled = like?.settled ?? recorded.length + call.index + 1;
        return isNew(call)
          ? { ...call, options: requests.shift()?.options ?? {}, settled, retries: like?.retries }
          : call;
      });
      return { calls, result: answered.answer ?? null };
    }
  }
  if (accepted || !one?.changed || !successors) return undefined;
  const calls = [...recorded];
  for (const [call, request] of successors) {
    const work = { source, call, request, candidate: {}, trial: 1 };
    const [bought] = (await answerTrial({ ...context, limit: "quote" }, work)).calls;
    const { prompt, options, occurrence } = request;
    const { usage, durationMs, modelResolved } = bought?.outcome === "result" ? bought : call;
    const carriedOver = canonicalJson(bought?.result) !== canonicalJson(call.result) || undefined;
    const asked = { prompt, options, occurrence, hash: undefined, asked: undefined };
    calls[call.index] = { ...call, ...asked, usage, durationMs, modelResolved, carriedOver };
  }
  return { calls, result };
}

/** A recording of AgentPrism's is not ours to write. */
async function replace(root: string, { file }: Source, baseline: Baseline): Promise<boolean> {
  const text = file && (await readFile(resolve(root, file), "utf8"));
  if (!file || !text || "runId" in JSON.parse(text.trim())) return false;
  const kept = join(root, REPLACED, `${basename(file)}.${sha256(text).slice(0, 8)}.old`);
  await mkdir(dirname(kept), { recursive: true });
  await writeFile(kept, text, { flush: true });
  await saveBaseline(resolve(root, file), baseline);
  return true;
}
