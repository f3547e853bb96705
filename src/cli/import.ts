import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { loadBaseline } from "../agentprism/load-baseline.js";
import { listRuns, runsFolder, type StoredRun } from "../agentprism/run-store.js";
import { formatBaseline } from "../baseline/baseline-file.js";
import { redactBaseline, saveBaseline } from "../baseline/save-baseline.js";
import { errorMessage } from "../data/errors.js";
import { readJsonFile } from "../data/json-file.js";
import { count } from "../report/figures.js";
import { plainText } from "../report/plain-text.js";
import { table } from "../report/terminal-layout.js";
import { type Command, columns, type Output, UsageError } from "./command.js";
import { fileName } from "./file-name.js";

/** What became of one run. */
type Imported = { from: string } & (
  | { status: "failed"; problem: string }
  | { status: "written" | "unchanged"; file: string; calls: number; untestable: number; redacted: string[] }
);

/** Lists AgentPrism's runs, or turns some into baselines. */
export const importCommand: Command = {
  summary: "List AgentPrism's runs of this project, or turn some into baselines",
  usage: `import [run id | file | workflow name]...

  --latest <n>     Only the latest n completed runs (of each named workflow)
  --out <folder>   Default: fixtures
  --project <dir>  Where the runs were made. Default: the current folder
  --store <dir>    Default: AGENTPRISM_PERSISTENCE_ROOT, or ~/.agentprism/workflows
  --force          Replace baselines that differ`,
  options: {
    latest: { type: "string" },
    out: { type: "string" },
    project: { type: "string" },
    store: { type: "string" },
    force: { type: "boolean" },
  },
  async run(names, flags) {
    const { out = "fixtures", project = ".", store } = flags as Record<string, string | undefined>;
    const latest = flags.latest === undefined ? undefined : Number(flags.latest);
    if (latest !== undefined && !(Number.isInteger(latest) && latest > 0))
      throw new UsageError("--latest takes a whole number above 0.");
    const folder = runsFolder(project, store);
    const runs = names.length > 0 && names.every(isFile) ? [] : await listRuns(folder);
    if (names.length === 0 && latest === undefined) return listing(runs, folder);

    const files = new Set(
      names.length > 0 ? names.flatMap((name) => filesNamed(name, runs, latest, folder)) : usable(runs, latest),
    );
    if (files.size === 0)
      throw new Error(
        `There is no completed run to import in ${folder}. Run "agentprism-evals import" to list the runs.`,
      );
    const results: Imported[] = [];
    for (const from of files) {
      const failed = (error: unknown): Imported => ({ from, status: "failed", problem: errorMessage(error) });
      results.push(await importRun(from, { out, project, force: flags.force === true }).catch(failed));
    }
    const ok = results.every(({ status }) => status !== "failed");
    const next = ok
      ? [
          "",
          "Baselines hold whole prompts and answers: read them before you commit them.",
          "Next: agentprism-evals init",
        ]
      : [];
    return {
      text: plainText([...results.map(describe), ...next].join("\n")),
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
      ? [...lines, "", "Import some: agentprism-evals import <workflow> --latest 20"]
      : [`There are no runs in ${folder}. Run this in the project's folder, or set --project or --store.`];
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

async function importRun(
  from: string,
  { out, project, force }: { out: string; project: string; force: boolean },
): Promise<Imported> {
  const marks = new Set<string>();
  const onRedact = (mark: string): void => void marks.add(mark);
  const clean = redactBaseline(await loadBaseline(from, { project, onRedact }), onRedact);
  const file = join(out, fileName(clean.workflow), `${fileName(clean.id)}.json`);
  const exists = existsSync(file);
  const saved = exists && (await readJsonFile(file).catch(() => undefined));
  const unchanged = JSON.stringify(saved) === JSON.stringify(JSON.parse(formatBaseline(clean)));
  if (exists && !unchanged && !force)
    throw new Error(`${file}: it exists and differs, so it is left as it is. Add --force to replace it.`);
  if (!unchanged) await saveBaseline(file, clean);
  const calls = clean.calls.filter(({ kind }) => kind === "agent");
  const placesOf = (mark: string): string[] =>
    [
      ["script", clean.script],
      ["args", clean.args],
      ...calls.map((call) => [call.label, call]),
      ["result", clean.result],
    ].flatMap(([place, value]) => (JSON.stringify(value)?.includes(mark) ? [String(place)] : []));
  const redacted = [...marks].map((mark) => `${mark} in ${[...new Set(placesOf(mark))].join(", ") || "its settings"}`);
  const untestable = calls.filter((call) => call.untestable).length;
  return { from, status: unchanged ? "unchanged" : "written", file, calls: calls.length, untestable, redacted };
}

function describe(result: Imported): string {
  if (result.status === "failed") return `failed     ${result.problem}`;
  const { status, file, calls, untestable, redacted } = result;
  const line = `${status.padEnd(11)}${file}: ${count(calls, "call")}${untestable > 0 ? `, ${untestable} untestable (see agentprism-evals steps)` : ""}`;
  return [line, ...redacted.map((where) => `           redacted a secret: ${where}`)].join("\n");
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
