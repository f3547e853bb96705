import { randomUUID } from "node:crypto";
import { errorCode, errorMessage, isAnswerFault, WorkflowError } from "../../data/errors.js";
import { FOLDER, toLocal, toPortable } from "../../data/folder.js";
import { isRecord } from "../../data/json.js";
import { renewed } from "../../data/volatile.js";
import { redactPatch } from "../../secrets/patch-secrets.js";
import { redactor } from "../../secrets/secrets.js";
import { type Reply, reportTo } from "../calls/call-facts.js";
import { toolCredentials } from "../calls/tool-use.js";
import { type Payment, purchase } from "../money/purchase.js";
import type { Receipt } from "../money/receipt.js";
import { type AgentRunner, missingId, profileOf, type RunOptions, requestProfile } from "../runner.js";
import type { StoredAnswer } from "./answer-file.js";
import { type AnswerScope, answerKey } from "./answer-key.js";
import type { AnswerStore, Found } from "./answer-store.js";
import { storableTokens, withLogprobs } from "./logprobs.js";

/** What stored answers need of the files in which a trial works. */
export interface TrialFiles {
  /** Stands for the working folder in requests and answers. The files may be elsewhere, or nowhere yet. */
  readonly path: string;
  /** `runner`, working in these files if it has tools. Each call reports its changes through `onDiff`. */
  wrap(runner: AgentRunner): AgentRunner;
  /** Runs a call after those before it if calls may write, so that each change has one author and one order. */
  inTurn<T>(call: () => Promise<T>): Promise<T>;
  /** Names what the files were made from, and the changes so far. */
  state(): string;
  /** Takes on a stored answer's changes. They are applied before the files are next used. */
  reuse(diff: string): void;
}

/** Options of `storedAnswers`. */
export interface StoredAnswersOptions extends Payment {
  store: AnswerStore;
  scope: AnswerScope;
  /** Where a runner with tools works. */
  workspace?: TrialFiles;
  /** Texts to redact, beyond those that look like secrets. */
  secrets?: string[];
  /** Called once for each call that was sent or reused. */
  onReceipt?(receipt: Receipt): void;
  /** Buy nothing: a call that is not stored throws `NOT_BOUGHT`. A `quote` does not count towards the budget either. */
  limit?: "stored" | "quote";
  /** Ask for log-probabilities with each answer that is bought anyway, or also where that buys a stored one again. */
  logprobs?: "if-bought" | "always";
}

/** The code of the error with which a runner that has a `limit` stops short of a purchase. */
export const NOT_BOUGHT = "NOT_BOUGHT";

/**
 * `runner` as one trial may use it: a stored answer if there is one, and otherwise one that is bought within the budget,
 * in the trial's workspace, and stored.
 */
export function storedAnswers(runner: AgentRunner, settings: StoredAnswersOptions): AgentRunner {
  const { store, scope, workspace, prices, budget, estimate, onReceipt, limit } = settings;
  const answered = new Map<string, number>();
  const folderOf = (options: RunOptions): string => workspace?.path ?? options.cwd ?? FOLDER;

  function giveReceipt(prompt: string, options: RunOptions, { answer, bought }: ReceiptFacts): void {
    const { key, at } = answer;
    const cost = prices.ofCall(options.model, answer, new Date(at));
    const receipt = { key, at, role: scope.role, cost, worth: cost ?? estimate(prompt, options).usd ?? 0, bought };
    // Suites that keep their answers apart each pay for the same key.
    const used = { key: `${key} ${at}`, usd: receipt.worth, calls: cost === null ? 1 : 0 };
    if (limit !== "quote") budget.account.add({ used });
    onReceipt?.(receipt);
  }

  async function buy(key: string, prompt: string, options: RunOptions): Promise<StoredAnswer> {
    const { problem } = profileOf(runner, options.model);
    if (store.mode === "strict") throw notStored(settings, options);
    if (problem)
      throw new WorkflowError(problem.message, problem.kind === "no-key" ? "AUTH_REQUIRED" : "AGENT_EXECUTION_ERROR");
    const giveUnstoredReceipt = (usage?: Reply["usage"]): void =>
      giveReceipt(prompt, options, {
        answer: { key: randomUUID(), at: new Date().toISOString(), usage },
        bought: true,
      });
    const reply = await purchase(runner, prompt, options, {
      ...settings,
      wrap: (timed) => workspace?.wrap(timed) ?? timed,
      beforeSending: () => store.assertWritable(),
      onLost: giveUnstoredReceipt,
    });
    const { answer: result, thrown, history, ...facts } = { answer: undefined, thrown: undefined, ...reply };
    const secrets = [...(settings.secrets ?? []), ...toolCredentials(history)];
    // What a tool printed may hold any secret, and no score needs it.
    const kept = { ...facts, history: history?.filter(({ kind }) => kind === "toolCall") };
    const clean = (text: string): string => redactor(secrets)(toPortable(text, folderOf(options)));
    if (options.logprobs || kept.logprobs) kept.logprobs = storableTokens(kept.logprobs ?? [], clean);
    if ("thrown" in reply && !isAnswerFault(errorCode(thrown))) {
      reportTo(options, redactor(secrets)(kept));
      throw thrown;
    }
    const outcome = "thrown" in reply ? { fault: faultOf(thrown) } : { result };
    const { diff, ...rest } = toPortable(JSON.parse(JSON.stringify({ ...outcome, ...kept })), folderOf(options));
    const { model, label, volatile } = options;
    return {
      format: 1,
      key,
      at: new Date().toISOString(),
      ...redactor(secrets)({ role: scope.role, model, label, trial: scope.trial, volatile, ...rest }),
      ...(diff ? { diff: redactPatch(diff, secrets) } : {}),
    };
  }

  async function answer(prompt: string, options: RunOptions): Promise<unknown> {
    const profile = requestProfile(runner, options);
    const unnamed = store.mode === "off" ? undefined : missingId(profile);
    if (unnamed) throw new WorkflowError(unnamed, "RUNNER_UNNAMED");
    const folder = folderOf(options);
    const circumstances = { runner: profile.id, folder, files: profile.tools ? workspace?.state() : undefined };
    const keyOf = (trial: number): string =>
      answerKey(prompt, options, { ...circumstances, scope: { ...scope, trial } });
    const own = keyOf(scope.trial);
    const request =
      (scope.sharedWith ?? scope.trial) === scope.trial || store.has(own) ? own : keyOf(scope.sharedWith ?? 1);
    // A retry is owed a new answer. Attempts that got none are not counted, since a later run will not repeat them.
    const retries = options.retry ? (answered.get(request) ?? 0) : 0;
    const key = retries > 0 ? `${request}.${retries}` : request;
    const asked = settings.logprobs ? { ...options, logprobs: true } : options;
    const find = async (one: string): Promise<Found> => {
      if (limit && !store.has(one)) throw new WorkflowError("This answer has yet to be bought.", NOT_BOUGHT);
      return store.findOrBuy(one, () => buy(one, prompt, asked), options.signal);
    };

    const needsLogprobs = options.logprobs || settings.logprobs === "always";
    const found = await (needsLogprobs ? withLogprobs(key, find, { store, profile, options }) : find(key));
    if (!found.bought && found.answer.diff) workspace?.reuse(found.answer.diff);
    if (!options.signal?.aborted) answered.set(request, retries + 1);
    giveReceipt(prompt, options, found);
    // A bought answer takes this way too, so that the first run sees just what later ones will.
    const current = renewed(found.answer, found.answer.volatile, options.volatile);
    const local = toLocal(current, options.cwd?.startsWith(folder) ? folder : FOLDER);
    reportTo(options, { ...local, diff: found.answer.diff });
    if (local.fault) throw new WorkflowError(local.fault.message, local.fault.code, local.fault);
    return local.result;
  }

  return {
    profile: (model) => profileOf(runner, model),
    run: async (prompt, options) =>
      workspace && profileOf(runner, options.model).tools
        ? workspace.inTurn(() => answer(prompt, options))
        : answer(prompt, options),
  };
}

type ReceiptFacts = Pick<Found, "bought"> & {
  answer: Pick<StoredAnswer, "key" | "at" | "usage" | "modelResolved" | "parts">;
};

function faultOf(error: unknown): StoredAnswer["fault"] {
  const { details, recoverable } = isRecord(error) ? error : {};
  return {
    code: errorCode(error) ?? "",
    message: errorMessage(error),
    recoverable: recoverable === true,
    details: isRecord(details) ? details : undefined,
  };
}

function notStored({ store, scope }: StoredAnswersOptions, { label, model }: RunOptions): WorkflowError {
  return new WorkflowError(
    `No stored ${scope.role} answer for "${label ?? "an unlabelled call"}" on ${model ?? "the default model"}, ` +
      `trial ${scope.trial}, in ${store.folder}, and strict replay buys none. ` +
      "Run once with VITEST_EVALS_REPLAY_MODE=auto to record it, and commit that folder.",
    "ANSWER_NOT_STORED",
  );
}
