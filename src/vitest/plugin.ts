import { isAbsolute, relative } from "node:path";
import { configDefaults, type Plugin } from "vitest/config";
import { parseCLI, type Vitest } from "vitest/node";
import type { BudgetLimits } from "../model/budget.js";
import { EVAL_FILE, EVAL_GLOB } from "./eval-files.js";
import { DEFAULTS } from "./meta.js";
import { EvalsReporter } from "./reporter.js";

/** Options of `evalsPlugin`. */
export interface PluginOptions {
  /** Whether this run is for the evals. Default: whether the command line names `evals` or an eval file. */
  evals?: boolean;
  /** For all suites together that have no `budget` of their own. Default: $5, and 2,000 calls of unknown price. */
  budget?: Partial<BudgetLimits>;
}

const SUPPORTED_VITEST = 4;

/** Makes `vitest run evals/` run `*.eval.ts` and report on it. Any other run is left alone, and spends nothing. */
export function evalsPlugin(options: PluginOptions = {}): Plugin {
  let active = false;
  return {
    name: "agentprism-evals",
    config(config) {
      if (!process.env.VITEST) return;
      const { filter } = parseCLI(["vitest", ...process.argv.slice(2)], { allowUnknownOptions: true });
      const named = filter.filter((one) => namesEvals(one, config.root ?? "."));
      active = options.evals ?? named.length > 0;
      if (!active) return;
      config.test ??= {};
      const alsoTests = named.length > 0 && named.length < filter.length;
      config.test.include = [EVAL_GLOB, ...(alsoTests ? (config.test.include ?? configDefaults.include) : [])];
      // Files that ran side by side would each buy the answers that they share.
      config.test.fileParallelism ??= false;
      config.test.maxConcurrency ??= DEFAULTS.concurrency;
      config.test.testTimeout ??= DEFAULTS.timeout;
    },
    configureVitest({ vitest, project }) {
      if (!active && !vitest.config.mergeReports) return;
      if (Number.parseInt(vitest.version, 10) !== SUPPORTED_VITEST) {
        throw new Error(
          `agentprism-evals runs on Vitest ${SUPPORTED_VITEST}, as vitest-evals does, and this is Vitest ${vitest.version}. ` +
            `Install it: npm install --save-dev vitest@${SUPPORTED_VITEST}`,
        );
      }
      addReporter(vitest, { evals: active, budget: options.budget });
      if (!active) return;
      // Suites spend from one budget in their order, and a rerun on every save would spend again.
      project.config.sequence.shuffle = false;
      vitest.onFilterWatchedSpecification(({ moduleId }) => !EVAL_FILE.test(moduleId));
    },
  };
}

function namesEvals(filter: string, root: string): boolean {
  const path = (isAbsolute(filter) ? relative(root, filter) : filter).replace(/:\d+$/, "");
  if (/\.(test|spec)(\.|$)/.test(path)) return false;
  return path.split(/[\\/]/).includes("evals") || path.endsWith(".eval") || EVAL_FILE.test(path);
}

/** Vitest's default reporter would list every slow trial, so one that lists only failures takes its place. */
function addReporter({ config }: Vitest, { evals, budget }: PluginOptions): void {
  const others = config.reporters.flatMap((reporter): typeof config.reporters => {
    if (!Array.isArray(reporter)) return reporter.constructor.name === EvalsReporter.name ? [] : [reporter];
    if (reporter[0] === "agentprism-evals/reporter") return [];
    return evals && reporter[0] === "default" ? [["minimal", { silent: config.silent }]] : [reporter];
  });
  config.reporters = [...others, new EvalsReporter({ evals, budget })];
}
