import { resolve } from "node:path";
import type { Engine } from "../agentprism/engine.js";
import type { Baseline } from "../baseline/baseline.js";
import type { WorkspaceOption } from "../baseline/workspace-option.js";
import { type AnswerStore, openAnswers } from "../model/answer-store.js";
import { type Budget, type BudgetLimits, createBudget } from "../model/budget.js";
import { type PriceList, type Prices, priceList } from "../model/prices.js";
import { besideEngine, defaultRunner } from "../model/router.js";
import type { AgentRunner } from "../model/runner.js";
import { stopOnRefusal } from "../model/stop-on-refusal.js";
import type { ModelMap } from "../replay/candidate.js";
import { openWorkspaces, type Workspaces } from "../workspace/workspaces.js";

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
export interface LabOptions {
  /** Default: a router for `anthropic/…` and `openai/…`. It also serves judge and control. */
  runner?: AgentRunner;
  /** Default: the embedded engine. */
  engine?: Engine;
  models?: ModelMap;
  prices?: Prices;
  /** Default $5, and 2,000 calls of unknown price. */
  budget?: Partial<BudgetLimits>;
  /** The folder of stored answers. Default `fixtures/answers`. */
  answers?: string;
  workspace?: WorkspaceOption;
  /** Scores the files of a trial that writes. A throw is a fail. */
  check?(workspace: CheckedWorkspace): Checked | Promise<Checked>;
}

/** What the trials of one suite share. */
export interface Lab extends Pick<LabOptions, "engine" | "models" | "workspace" | "check"> {
  root: string;
  runner: AgentRunner;
  prices: PriceList;
  budget: Budget;
  store: AnswerStore;
  workspaces: Workspaces;
  /** Nothing is bought: a trial stops at the first answer that is not stored. */
  quoting?: boolean;
}

/** Checks the options and reads the stored answers. Paths start at `root`. */
export function openLab(options: LabOptions, root: string): Lab {
  const { runner, engine, models, workspace, check, answers = "fixtures/answers" } = options;
  return {
    root,
    engine,
    models,
    workspace,
    check,
    workspaces: openWorkspaces({ repository: root, option: workspace }),
    runner: stopOnRefusal(runner ? besideEngine(runner, engine) : defaultRunner(engine)),
    prices: priceList(options.prices),
    budget: createBudget(options.budget),
    store: openAnswers(resolve(root, answers)),
  };
}
