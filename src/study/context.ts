import { resolve } from "node:path";
import type { Engine } from "../agentprism/engine.js";
import type { App } from "../apps/app.js";
import type { Baseline } from "../baseline/baseline.js";
import type { WorkspaceOption } from "../baseline/workspace-option.js";
import { type AnswerStore, openAnswers } from "../model/answers/answer-store.js";
import { useNoter } from "../model/answers/answer-use.js";
import { stopOnRefusal } from "../model/calls/stop-on-refusal.js";
import { type Budget, type BudgetLimits, createBudget, shareOf } from "../model/money/budget.js";
import { openLedger, SHARED_ACCOUNT } from "../model/money/ledger.js";
import { type PriceList, type Prices, priceList } from "../model/money/prices.js";
import { besideEngine, defaultRunner } from "../model/router.js";
import type { AgentRunner } from "../model/runner.js";
import type { ModelMap } from "../replay/candidate.js";
import type { TodaysApp } from "../replay/run-propagation.js";
import { RULINGS_FOLDER, type RulingOf, rulingsIn } from "../rulings/rulings.js";
import { PromptCache } from "../scoring/judge/prompt-cache.js";
import { openWorkspaces, type Workspaces } from "../workspace/workspaces.js";
import { isDryRun } from "./dry-run.js";
import { openSources, type Sources } from "./planning/sources.js";

/** The files as a trial left them. */
export interface CheckedWorkspace {
  path: string;
  /** All that the trial changed, as a git patch. */
  diff: string;
  /** Absent when the whole workflow ran. */
  step?: string;
  baseline: Baseline;
}

type Checked = boolean | { pass: boolean; detail?: string };

/** Who answers trials, where, and on what money. */
export interface ContextOptions {
  /** Default: a router for `anthropic/…`, `openai/…`, `google/…`, `azure/…` and `openrouter/…`. It also serves judge and control. */
  runner?: AgentRunner;
  /** Default: the embedded engine. */
  engine?: Engine;
  /** Today's app, for baselines that were recorded from it. Its tools really run in each rerun. */
  app?: App;
  models?: ModelMap;
  prices?: Prices;
  /** A budget of its own. Default: a share in the run's, which is $5 and 2,000 calls of unknown price. */
  budget?: Partial<BudgetLimits>;
  /** The folder of stored answers. Default `fixtures/answers`. */
  answers?: string;
  workspace?: WorkspaceOption;
  /** Scores the files of a trial that writes. A throw is a fail. */
  check?(workspace: CheckedWorkspace): Checked | Promise<Checked>;
}

/** What all suites of a run share. It is plain data, since it goes to every worker. */
export interface RunSettings {
  /** Paths in options start here. */
  root: string;
  /** How many trials may run at once. */
  concurrency: number;
  /** Of one trial, in milliseconds; 0 is no limit. */
  timeout: number;
  /** Of the whole run, which is divided among its `shards`. */
  budget?: Partial<BudgetLimits>;
  shards?: number;
  /** The file in which the run's processes keep their accounts. */
  ledger?: string;
  /** A folder that the run's processes share, and that goes when the run ends. */
  scratch?: string;
  /** In ISO 8601. */
  startedAt?: string;
}

/** What the trials of one suite share. */
export interface SuiteContext extends Pick<ContextOptions, "engine" | "models" | "check"> {
  root: string;
  app?: TodaysApp;
  runner: AgentRunner;
  prices: PriceList;
  budget: Budget;
  /** As a report states it, which is for all shards together. */
  statedBudget: { usd: number; shared: boolean };
  store: AnswerStore;
  rulingOf: RulingOf;
  workspaces: Workspaces;
  sources: Sources;
  judgeCache: PromptCache;
  /** Set where nothing may be bought. A `quote` also makes no copy of any files. */
  limit?: "stored" | "quote";
  /** Gives a trial back the time that its calls have waited for room in the budget. */
  onWaited?(ms: number): void;
  close(): Promise<void>;
}

/** Checks the options and reads the stored answers and the rulings. */
export function openContext(options: ContextOptions, run: RunSettings): SuiteContext {
  const { runner, engine, app, models, workspace, check, budget, answers = "fixtures/answers" } = options;
  const { root } = run;
  const rulings = resolve(root, RULINGS_FOLDER);
  const workspaces = openWorkspaces({ repository: root, option: workspace, own: [answers] });
  return {
    root,
    engine,
    app: app && {
      ...{ app, cwd: root, timeoutMs: run.timeout, concurrency: run.concurrency || 1 },
      ...{ steps: new Set(), newIds: new Set(), isDryRun: isDryRun(), unchanged: new WeakMap() },
    },
    models,
    workspaces,
    check,
    runner: stopOnRefusal(runner ? besideEngine(runner, engine) : defaultRunner(engine)),
    prices: priceList(options.prices),
    budget: openBudget(run, budget),
    statedBudget: { usd: shareOf(budget ?? run.budget).usd, shared: !budget },
    store: openAnswers(resolve(root, answers), { since: run.startedAt, scratch: run.scratch }),
    rulingOf: rulingsIn(rulings, useNoter(run.scratch, rulings)),
    sources: openSources(root, engine),
    judgeCache: new PromptCache(),
    close: async () => void (await Promise.all([engine?.dispose?.(), workspaces.close()])),
  };
}

/** A budget with limits of its `own`, or else this shard's part of the run's. */
export function openBudget(run: RunSettings, own?: Partial<BudgetLimits>): Budget {
  const account = openLedger(run.ledger).account(own ? undefined : SHARED_ACCOUNT);
  return createBudget(own ?? shareOf(run.budget, run.shards), account);
}
