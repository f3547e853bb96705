import { existsSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import pLimit from "p-limit";
import { findFiles } from "../agentprism/find-baselines.js";
import { TRACE_FORMS } from "../agentprism/load-baseline.js";
import type { Baseline } from "../baseline/baseline.js";
import { conversationsIn } from "../baseline/conversations.js";
import { groupBy } from "../data/group-by.js";
import { count } from "../report/figures.js";
import { plainLine } from "../report/plain-text.js";
import { readEntries } from "../traces/forms/read-file.js";
import { newName, renamed } from "../traces/renames.js";
import { redactTrace } from "../traces/to-baseline.js";
import { type Limits, type TraceSummary, traceBaselines } from "../traces/trace-baselines.js";
import { type Output, UsageError } from "./command.js";
import { fileName } from "./file-name.js";
import { describeImported, failedImport, type Imported, type ImportTarget, NEXT, writeImported } from "./imported.js";
import { savedRenames } from "./rename-steps.js";

/** The calls of one step that were imported, and how many of them are untestable for each reason. */
interface StepTally {
  workflow: string;
  step: string;
  calls: number;
  /** The turns of a tool loop are one case. */
  cases: number;
  untestable: Map<string, number>;
}

const TRACE_FILE = /\.(jsonl|ndjson|csv|gz|parquet|pb|binpb|zip)$/i;
const WRITES_AT_ONCE = 8;
const MOST_LINES = 10;
const MOST_STEPS = 30;

/** The files that a command line names, if it names traces. */
export async function traceFiles(names: string[]): Promise<string[] | undefined> {
  const kinds: Kind[] = [];
  for (const name of names) kinds.push(await kindOf(name));
  if (!kinds.includes("traces") && !names.some((name) => TRACE_FILE.test(name))) return undefined;
  const [run, absent] = [names[kinds.indexOf("run")], names[kinds.indexOf("absent")]];
  if (absent) throw new Error(`${absent}: there is no such file or folder. Check the path.`);
  if (run) throw new UsageError(`${run} holds no traces. Import traces and AgentPrism's runs one after the other.`);
  return (await findFiles(names, process.cwd(), "json|jsonl|ndjson|csv|gz")).map((file) => relative(".", file));
}

type Kind = "traces" | "run" | "absent";

/** A run of AgentPrism is one JSON file with no spans in it. A damaged file is taken for one, and loading says why. */
async function kindOf(path: string): Promise<Kind> {
  if (!existsSync(path)) return "absent";
  if (!statSync(path).isFile() || TRACE_FILE.test(path)) return "traces";
  const entries = readEntries(path);
  const first = await entries.next().catch(() => undefined);
  await entries.return(undefined);
  return first?.value ? "traces" : "run";
}

/** Writes a baseline for each trace in some files, and says what they hold. */
export async function importTraces(files: string[], limits: Limits, target: ImportTarget): Promise<Output> {
  const renames = await savedRenames(target.out);
  const limit = pLimit(WRITES_AT_ONCE);
  const results: Imported[] = [];
  const tallies = new Map<string, StepTally>();
  const write = async (baseline: Baseline): Promise<Imported> => {
    const marks = new Set<string>();
    const clean = renamed(
      redactTrace(baseline, (mark) => marks.add(mark)),
      renames,
    );
    const imported = await writeImported(clean.id, clean, marks, target);
    tally(tallies, clean);
    return imported;
  };
  const summary = await traceBaselines(files, limits, async (baselines) => {
    for (const one of await limit.map(baselines, (baseline) => write(baseline).catch(failedImport(baseline.id))))
      results.push(one);
  });
  if (summary.traces === 0) throw new Error(whyNothing(files, summary));

  const steps = [...tallies.values()].sort((a, b) => b.calls - a.calls || a.step.localeCompare(b.step));
  const maybeTools = [...new Set(summary.maybeTools.map((step) => newName(step, renames)))];
  const ok = results.every(({ status }) => status !== "failed");
  const lines = [
    ...outcomes(results),
    ...[...groupBy(steps, ({ workflow }) => workflow)].flatMap(([workflow, own]) => [
      "",
      `${workflow} (${join(target.out, fileName(workflow))})`,
      ...atMost(MOST_STEPS, own.map(stepLines), "step").flat(),
    ]),
    "",
    ...remarks({ ...summary, maybeTools }, results.length),
    ...(ok ? NEXT : []),
  ];
  const listed = steps.map(({ untestable, ...step }) => ({
    ...step,
    untestable: [...untestable].map(([reason, calls]) => ({ reason, calls })),
  }));
  return {
    text: lines.map(plainLine).join("\n"),
    json: { imported: results, ...summary, maybeTools, steps: listed },
    exitCode: ok ? 0 : 1,
  };
}

function tally(tallies: Map<string, StepTally>, { workflow, calls }: Baseline): void {
  for (const turns of conversationsIn(calls)) {
    const { step, untestable } = turns[0].call;
    const key = JSON.stringify([workflow, step]);
    const own = tallies.get(key) ?? { workflow, step, calls: 0, cases: 0, untestable: new Map() };
    own.calls += turns.length;
    if (untestable) own.untestable.set(untestable, (own.untestable.get(untestable) ?? 0) + 1);
    else own.cases++;
    tallies.set(key, own);
  }
}

function whyNothing(files: string[], { skipped, failedCalls }: TraceSummary): string {
  const where = files.length === 1 ? files[0] : `These ${files.length} files`;
  if (skipped.length === files.length) return `${where}: no spans were found. The import reads ${TRACE_FORMS}.`;
  if (failedCalls > 0) return `${where}: every model call failed, so there is nothing to import.`;
  return `${where}: no span is a model call. Export the model calls themselves (Langfuse's observations, LangSmith's child runs), and not only their traces. In OpenTelemetry, those of OpenInference, the Vercel AI SDK, Google's ADK and the GenAI conventions are read. If these are log records, name the file of their spans too.`;
}

/** The totals, then each trace that failed or held a secret. */
function outcomes(results: Imported[]): string[] {
  const totals = [...groupBy(results, ({ status }) => status)].map(
    ([status, own]) => `${count(own.length, "baseline")} ${status}`,
  );
  const failed = results.filter(({ status }) => status === "failed");
  const redacted = results.filter((one) => one.status !== "failed" && one.redacted.length > 0);
  const lines = (some: Imported[]): string[][] => some.map((one) => describeImported(one).split("\n"));
  return [
    `${totals.join(", ")}.`,
    ...atMost(MOST_LINES, lines(failed), "failure").flat(),
    ...atMost(MOST_LINES, lines(redacted), "redacted baseline").flat(),
  ];
}

function stepLines({ step, calls, cases, untestable }: StepTally): string[] {
  const reasons = [...untestable].map(([reason, number]) => [`    ${count(number, "call")} untestable: ${reason}`]);
  const inCases = cases > 0 && cases < calls ? ` (${count(cases, "case")})` : "";
  return [`  ${step}: ${count(calls, "call")}${inCases}`, ...atMost(MOST_LINES, reasons, "reason").flat()];
}

function remarks({ traces, failedCalls, skipped, otherSettings, maybeTools }: TraceSummary, taken: number): string[] {
  const some = (names: string[]): string =>
    `${names.slice(0, 5).join(", ")}${names.length > 5 ? ` and ${names.length - 5} more` : ""}`;
  return [
    taken < traces && `Took ${taken} of ${count(traces, "trace")}.`,
    failedCalls > 0 && `Left out ${count(failedCalls, "failed call")}.`,
    skipped.length > 0 &&
      `Passed over ${count(skipped.length, "file")} without spans or log records: ${some(skipped)}.`,
    otherSettings.length > 0 && `These recorded settings are not sent to candidates: ${some(otherSettings)}.`,
    maybeTools.length > 0 &&
      `This instrumentation does not record tools, and none was called in ${some(maybeTools)}. If such a step has tools, give them in the suite's requests.`,
    "To rename or merge steps: agentprism-evals import --rename old=new",
  ].filter((line) => line !== false);
}

function atMost(most: number, blocks: string[][], noun: string): string[][] {
  return blocks.length > most
    ? [...blocks.slice(0, most), [`  and ${count(blocks.length - most, `more ${noun}`)} (--json lists all)`]]
    : blocks;
}
