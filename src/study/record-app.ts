import { resolve } from "node:path";
import * as z from "zod";
import { type App, type AppSetting, appShape } from "../apps/app.js";
import { liveCalls } from "../apps/live-calls.js";
import { type AppRun, NOT_REDIRECTED, runApp } from "../apps/run-app.js";
import type { Baseline } from "../baseline/baseline.js";
import { startCall } from "../baseline/run-call.js";
import { WorkflowError } from "../data/errors.js";
import { canonicalJson, type Json, sha256 } from "../data/json.js";
import { checkOptions } from "../data/shape.js";
import { openAnswers } from "../model/answers/answer-store.js";
import { storedAnswers } from "../model/answers/stored-answers.js";
import { withoutImages } from "../model/conversation.js";
import { createBudget } from "../model/money/budget.js";
import { priceList } from "../model/money/prices.js";
import type { Receipt } from "../model/money/receipt.js";
import { defaultRunner } from "../model/router.js";
import { credentialsIn } from "../secrets/credentials.js";
import { redactTrace } from "../traces/to-baseline.js";
import type { ContextOptions, SuiteContext } from "./context.js";
import { isDryRun } from "./dry-run.js";
import { estimateOf } from "./money/pricing.js";

/** Options of `recordApp`. */
export interface RecordAppOptions extends Pick<ContextOptions, "runner" | "prices" | "budget"> {
  /** The name under which suites and reports know the app. */
  workflow: string;
  args?: unknown;
  /** Where a command runs. Default: the current folder. */
  cwd?: string;
  /** Default ten minutes. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Who answers an app's calls, and on what money. */
export type Buying = Pick<SuiteContext, "runner" | "prices" | "budget" | "store">;

/** One run of an app. Runs with the same `sample` and `trial` share their stored answers. */
export interface LiveRun {
  args: Json | undefined;
  sample: string;
  trial: number;
  signal?: AbortSignal;
}

/** How long a run that is being recorded may take. */
export const RECORDING_MS = 600_000;

const any = z.unknown().optional();
const OPTIONS = z.strictObject({
  app: appShape,
  workflow: z.string().min(1),
  cwd: z.string().optional(),
  timeoutMs: z.int32().positive().optional(),
  ...{ args: any, runner: any, prices: any, budget: any, signal: any },
});

/** Runs an app for real, with its model calls sent on to the configured provider, and returns the run as a baseline. */
export async function recordApp(app: App, options: RecordAppOptions): Promise<Baseline> {
  checkOptions("recordApp", OPTIONS, { ...options, app });
  const { runner = defaultRunner(), cwd = "", timeoutMs = RECORDING_MS } = options;
  const store = openAnswers(cwd, { mode: "off" });
  const buying = { runner, prices: priceList(options.prices), budget: createBudget(options.budget), store };
  return recordRun(buying, { app, cwd: resolve(cwd), timeoutMs }, options);
}

/** `recordApp`, for runs that share a budget. */
export async function recordRun(
  buying: Buying,
  setting: AppSetting,
  { workflow, args: given, signal }: Pick<RecordAppOptions, "workflow" | "args" | "signal">,
): Promise<Baseline> {
  if (isDryRun()) throw new Error("This is a dry run, in which no app is run. Unset AGENTPRISM_EVALS_DRY_RUN.");
  const recordedAt = new Date().toISOString();
  const args: Json | undefined = given === undefined ? undefined : JSON.parse(JSON.stringify(given));
  const {
    result = null,
    failure,
    calls,
    others,
  } = await runAppLive(buying, setting, { args, sample: "", trial: 1, signal });
  if (failure?.outcome === "error") throw new WorkflowError(failure.message, failure.code);
  const unseen = calls.length > 0 ? "" : `\nNo model call was seen. ${NOT_REDIRECTED}`;
  if (failure)
    throw new WorkflowError(`The run of "${workflow}" is no baseline, since ${failure.message}${unseen}`, failure.code);
  if (unseen) throw new WorkflowError(`The run of "${workflow}" is no baseline.${unseen}`, "APP_NOT_REDIRECTED");
  const id = sha256(canonicalJson([args, calls.map((call) => call.result)])).slice(0, 16);
  const app = { command: typeof setting.app === "function" ? undefined : setting.app.command, others };
  return redactTrace(JSON.parse(JSON.stringify({ format: 3, workflow, id, recordedAt, app, args, result, calls })));
}

/** Runs an app with each of its calls bought within the budget, unless its answer is stored. */
export async function runAppLive(
  buying: Buying,
  setting: AppSetting,
  { args, sample, trial, signal }: LiveRun,
): Promise<AppRun & Pick<ReturnType<typeof liveCalls>, "calls" | "others"> & { receipts: Receipt[] }> {
  const receipts: Receipt[] = [];
  const answerer = liveCalls(
    storedAnswers(buying.runner, {
      ...buying,
      secrets: credentialsIn(args),
      scope: { role: "candidate", sample, trial },
      onReceipt: (receipt) => receipts.push(receipt),
      estimate(prompt, options) {
        const turns = options.messages?.map(({ content }) => content.map(withoutImages));
        const text = JSON.stringify([options.instructions, options.tools, turns ?? prompt]);
        return estimateOf(buying, options.model, text, startCall(0, { prompt, options }, 0));
      },
    }),
  );
  const run = await runApp(setting, { args, answerer, signal });
  return { ...run, calls: answerer.calls, others: answerer.others, receipts };
}
