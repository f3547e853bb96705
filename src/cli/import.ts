import { existsSync, statSync } from "node:fs";
import { loadBaseline } from "../agentprism/load-baseline.js";
import { listRuns, runsFolder, type StoredRun } from "../agentprism/run-store.js";
import { redactBaseline } from "../baseline/save-baseline.js";
import { plainText } from "../report/plain-text.js";
import { table } from "../report/terminal-layout.js";
import { type Command, columns, type Output, UsageError } from "./command.js";
import { importTraces, traceFiles } from "./import-traces.js";
import { describeImported, failedImport, type Imported, type ImportTarget, NEXT, writeImported } from "./imported.js";
import { renameSteps } from "./rename-steps.js";

/** Lists AgentPrism's runs, or turns some runs or traces into baselines. */
export const importCommand: Command = {
  summary: "Turn traces or AgentPrism's runs into baselines, or list the runs",
  usage: `import [trace file | trace folder | run id | run file | workflow name]...

  --latest <n>     Only the latest n traces or completed runs of each workflow
  --out <folder>   Default: fixtures
  --force          Replace baselines that differ
  --sample <n>     Traces: only n of each workflow, the same ones every time
  --rename <a=b>   Traces: call step a (* is any text) b, now and in later imports. Give no file
  --project <dir>  Runs: where they were made. Default: the current folder
  --store <dir>    Runs: default AGENTPRISM_PERSISTENCE_ROOT, or ~/.agentprism/workflows`,
  options: {
    latest: { type: "string" },
    sample: { type: "string" },
    rename: { type: "string", multiple: true },
    out: { type: "string" },
    project: { type: "string" },
    store: { type: "string" },
    force: { type: "boolean" },
  },
  async run(names, flags) {
    const { out = "fixtures", project = ".", store } = flags as Record<string, string | undefined>;
    const [latest, sample] = [wholeNumber("latest", flags.latest), wholeNumber("sample", flags.sample)];
    const target = { out, force: flags.force === true };
    if (flags.rename !== undefined) {
      if (names.length > 0) throw new UsageError("--rename takes no file. Import first, then rename.");
      return renameSteps([flags.rename].flat().map(String), out);
    }
    const folder = runsFolder(project, store);
    const runs = names.length > 0 && names.every(isFile) ? [] : await listRuns(folder);
    // A workflow's name may be that of a folder too.
    const isRun = (name: string): boolean => runs.some(({ id, workflow }) => name === id || name === workflow);
    const traces = names.some(isRun) ? undefined : await traceFiles(names);
    if (traces) return importTraces(traces, { latest, sample }, target);
    if (sample !== undefined) throw new UsageError("--sample is for traces. Limit AgentPrism's runs with --latest.");
    if (names.length === 0 && latest === undefined) return listing(runs, folder);

    const files = new Set(
      names.length > 0 ? names.flatMap((name) => filesNamed(name, runs, latest, folder)) : usable(runs, latest),
    );
    if (files.size === 0)
      throw new Error(
        `There is no completed run to import in ${folder}. Run "agentprism-evals import" to list the runs.`,
      );
    const results: Imported[] = [];
    for (const from of files) results.push(await importRun(from, { ...target, project }).catch(failedImport(from)));
    const ok = results.every(({ status }) => status !== "failed");
    return {
      text: plainText([...results.map(describeImported), ...(ok ? NEXT : [])].join("\n")),
      json: { imported: results },
      exitCode: ok ? 0 : 1,
    };
  },
};

function listing(runs: StoredRun[], folder: string): Output {
  const rows = runs.map(({ id, workflow, status, calls, startedAt, problem }) => ({
    cells: [id, workflow, status, String(calls), startedAt.slice(0, 16).replace("T", " ")].map((text) => ({ text })),
    facts: [],
    sentences: problem && status === "completed" ? [problem] : [],
  }));
  const lines = table(["run", "workflow", "status", "calls", "started"], rows, {
    columns: columns(),
    spill: [["started"]],
    dim: String,
  });
  const text =
    runs.length > 0
      ? [...lines, "", "Import some: agentprism-evals import <workflow> --latest 30"]
      : [
          `There are no runs in ${folder}. Run this in the project's folder, or set --project or --store.`,
          "To import traces, name their file or folder.",
        ];
  return { text: text.join("\n"), json: { folder, runs } };
}

function filesNamed(name: string, runs: StoredRun[], latest: number | undefined, folder: string): string[] {
  const run = runs.find(({ id }) => id === name);
  if (run || isFile(name)) return [run?.file ?? name];
  const own = runs.filter(({ workflow }) => workflow === name);
  if (own.length === 0)
    throw new Error(
      `"${name}" is no file, and no run or workflow in ${folder}. Run "agentprism-evals import" to list the runs.`,
    );
  const files = usable(own, latest);
  if (files.length === 0) throw new Error(`No run of "${name}" can be imported. The latest: ${own[0]?.problem}`);
  return files;
}

function usable(runs: StoredRun[], latest: number | undefined): string[] {
  return runs
    .filter(({ problem }) => !problem)
    .slice(0, latest)
    .map(({ file }) => file);
}

async function importRun(from: string, { out, project, force }: ImportTarget & { project: string }): Promise<Imported> {
  const marks = new Set<string>();
  const onRedact = (mark: string): void => void marks.add(mark);
  const clean = redactBaseline(await loadBaseline(from, { project, onRedact }), onRedact);
  return writeImported(from, clean, marks, { out, force });
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function wholeNumber(flag: string, given: unknown): number | undefined {
  const number = Number(given);
  if (given === undefined) return undefined;
  if (Number.isInteger(number) && number > 0) return number;
  throw new UsageError(`--${flag} takes a whole number above 0.`);
}
