import { isAbsolute, relative } from "node:path";
import { convertPathToPattern, glob } from "tinyglobby";
import { configDefaults, type Plugin } from "vitest/config";
import {
  BaseSequencer,
  type JsonOptions,
  parseCLI,
  type TestProject,
  type TestSpecification,
  type Vitest,
} from "vitest/node";
import * as z from "zod";
import { checkShape } from "../data/shape.js";
import { EVAL_FILE, EVAL_GLOB } from "./eval-files.js";
import { DEFAULTS } from "./meta.js";
import { UnitTestAnnotations } from "./reporting/actions-reporter.js";
import { VerdictJsonReporter } from "./reporting/json-reporter.js";
import { EvalsReporter } from "./reporting/reporter.js";

/** Options of `evalsPlugin`. */
export interface PluginOptions {
  /** Whether this run is for the evals. Default: whether the command line names `evals` or an eval file. */
  evals?: boolean;
  /** What all suites without a `budget` of their own may spend together. Default $5, and 2,000 calls of unknown price. */
  budget?: { usd?: number; calls?: number };
}

/** Is added to `test.projects`, and runs the eval files that no other project includes. */
const OWN_PROJECT = "agentprism-evals";
/** By default V8 lets garbage grow to three times what is in use, and a worker has all its baselines in use. */
const HEAP_GROWTH = "--heap-growing-percent=50";
const limit = z.union([z.number().nonnegative(), z.literal(Number.POSITIVE_INFINITY)], "must be a number, 0 or more");
const OPTIONS = z.strictObject({
  evals: z.boolean().optional(),
  budget: z.strictObject({ usd: limit, calls: limit }).partial().optional(),
});

/** Makes `vitest run evals/` run `*.eval.ts` and report on it. Any other run is left alone, and spends nothing. */
export function evalsPlugin(options: PluginOptions = {}): Plugin {
  checkShape(OPTIONS, options, (cause) => new Error(`evalsPlugin: ${cause.replace(/^: /, "")}.`));
  let active = false;
  let ownFiles: string[] = [];
  return {
    name: "agentprism-evals",
    config(config) {
      if (!process.env.VITEST) return;
      const { filter, options: flags } = parseCLI(["vitest", ...process.argv.slice(2)], { allowUnknownOptions: true });
      const named = filter.filter((one) => namesEvals(one, config.root ?? "."));
      active = options.evals ?? named.length > 0;
      if (active || flags.mergeReports) config.test?.projects?.push({ extends: true, test: { name: OWN_PROJECT } });
      if (!active) return;
      // In Vitest 5, a project that shared the root's server would not pass through this hook.
      config.test = Object.assign(config.test ?? {}, { sharedViteServer: false });
      const { projects, include = configDefaults.include } = config.test;
      const alsoTests = !projects && named.length > 0 && named.length < filter.length;
      ownFiles = include;
      config.test.include = [EVAL_GLOB, ...(alsoTests ? include : [])];
      // Files that ran side by side would spend the shared budget in another order each time.
      config.test.fileParallelism ??= false;
      config.test.maxConcurrency ??= DEFAULTS.concurrency;
      config.test.testTimeout ??= DEFAULTS.timeout;
    },
    async configureVitest({ vitest, project }) {
      if (!active && !vitest.config.mergeReports) return;
      addReporter(vitest, { evals: active, budget: options.budget });
      if (!active) return;
      // A project that extends the root config keeps the files that it names itself.
      const extendsRoot = vitest.config.projects && project.vite.config.configFile === vitest.vite.config.configFile;
      if (extendsRoot && project.name !== OWN_PROJECT) project.config.include = ownFiles;
      // Suites spend from one budget in their order, and a rerun on every save would spend again.
      project.config.sequence.shuffle = false;
      if (vitest.config.sequence.sequencer === BaseSequencer) vitest.config.sequence.sequencer = ByPath;
      if (project.config.pool === "forks") project.config.execArgv = [HEAP_GROWTH, ...project.config.execArgv];
      vitest.onFilterWatchedSpecification(({ moduleId }) => !EVAL_FILE.test(moduleId));
      await leaveToEarlierProjects(project, vitest.projects);
    },
  };
}

/** Vitest would put the files that failed last time first, and they would then spend before the others are counted. */
class ByPath extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return files.toSorted((a, b) => Number(a.moduleId > b.moduleId) - Number(a.moduleId < b.moduleId));
  }
}

/** An eval file that several projects include runs in the first of them alone, since each run of it is paid for. */
async function leaveToEarlierProjects(project: TestProject, projects: TestProject[]): Promise<void> {
  const ordered = projects.toSorted((a, b) => Number(a.name === OWN_PROJECT) - Number(b.name === OWN_PROJECT));
  const folderOf = ({ config }: TestProject): string => config.dir || config.root;
  for (const earlier of ordered.slice(0, ordered.indexOf(project))) {
    const { include, exclude } = earlier.config;
    const files = await glob(include, { cwd: folderOf(earlier), ignore: exclude, dot: true, absolute: true });
    const taken = files.filter((file) => EVAL_FILE.test(file)).map((file) => relative(folderOf(project), file));
    project.config.exclude = [...project.config.exclude, ...taken.map(convertPathToPattern)];
  }
}

function namesEvals(filter: string, root: string): boolean {
  const path = (isAbsolute(filter) ? relative(root, filter) : filter).replace(/:\d+$/, "");
  if (/\.(test|spec)(\.|$)/.test(path)) return false;
  return path.split(/[\\/]/).includes("evals") || path.endsWith(".eval") || EVAL_FILE.test(path);
}

/** Vitest's default reporter would list every slow trial, so one that lists only failures takes its place. */
function addReporter({ config }: Vitest, { evals, budget }: PluginOptions): void {
  const isOurs = (reporter: object): reporter is EvalsReporter => reporter.constructor.name === EvalsReporter.name;
  const earlier = config.reporters.find(isOurs)?.budget;
  const others = config.reporters.flatMap((reporter): typeof config.reporters => {
    if (!Array.isArray(reporter)) return isOurs(reporter) ? [] : [reporter];
    if (reporter[0] === "agentprism-evals/reporter") return [];
    if (reporter[0] === "json") return [new VerdictJsonReporter(reporter[1] as JsonOptions)];
    if (reporter[0] === "github-actions") return [new UnitTestAnnotations(reporter[1] as object)];
    // Vitest also calls this one "minimal", but only from 4.1.5 on.
    return evals && reporter[0] === "default" ? [["agent", { silent: config.silent }]] : [reporter];
  });
  config.reporters = [...others, new EvalsReporter({ evals, budget: lowerOf(earlier, budget) })];
}

/** A run has one budget, so where several projects use the plugin, the lowest limit that any of them sets holds. */
function lowerOf(a: PluginOptions["budget"], b: PluginOptions["budget"]): PluginOptions["budget"] {
  const limits = [...Object.entries(a ?? {}), ...Object.entries(b ?? {})].filter(([, value]) => value !== undefined);
  return Object.fromEntries(limits.sort(([, first], [, second]) => second - first));
}
