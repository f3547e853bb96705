import { randomUUID } from "node:crypto";
import { errorCode, errorMessage, isAnswerFault, WorkflowError } from "../data/errors.js";
import { FOLDER, toLocal, toPortable } from "../data/folder.js";
import { isRecord } from "../data/json.js";
import { redactPatch } from "../secrets/patch-secrets.js";
import { redactor } from "../secrets/secrets.js";
import type { StoredAnswer } from "./answer-file.js";
import { type AnswerScope, answerKey } from "./answer-key.js";
import type { AnswerStore } from "./answer-store.js";
import { type CallFacts, collectInto, reportTo } from "./call-facts.js";
import type { PriceList } from "./prices.js";
import type { Receipt } from "./receipt.js";
import { type AgentRunner, profileOf, type RunOptions } from "./runner.js";
import { toolCredentials } from "./tool-use.js";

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
export interface StoredAnswersOptions {
  store: AnswerStore;
  scope: AnswerScope;
  /** Where a runner with tools works. */
  workspace?: TrialFiles;
  prices: PriceList;
  /** Texts to redact, beyond those that look like secrets. */
  secrets?: string[];
  /** Called once for each call that was sent or reused. */
  onReceipt?(receipt: Receipt): void;
  /** Wraps each purchase, as a budget does. Time spent waiting in it is no part of the call's duration. */
  guard?(purchase: AgentRunner): AgentRunner;
  /** Buy nothing: a call that is not stored throws `NOT_BOUGHT`, and nothing is sent, written or copied. */
  quoting?: boolean;
}

/** The code of the error with which a quoting runner stops short of a purchase. */
export const NOT_BOUGHT = "NOT_BOUGHT";

const DAY_MS = 86_400_000;
const purchases = new Map<string, { answer: Promise<StoredAnswer | undefined>; signal: AbortSignal | undefined }>();

/** `inner`, asked only for answers that `store` lacks. Make one for each trial. */
export function storedAnswers(inner: AgentRunner, settings: StoredAnswersOptions): AgentRunner {
  const { store, scope, workspace, prices, onReceipt, quoting, guard = (purchase) => purchase } = settings;
  const answered = new Map<string, number>();
  const folderOf = (options: RunOptions): string => workspace?.path ?? options.cwd ?? FOLDER;

  function giveReceipt(key: string, options: RunOptions, { usage, durationMs }: CallFacts, ageDays?: number): void {
    const { model = "", label } = options;
    const cost = prices.cost(options.model, usage);
    const age = ageDays === undefined ? {} : { ageDays };
    onReceipt?.({ key, role: scope.role, model, label, usage, cost, durationMs, ...age });
  }

  async function buy(key: string, prompt: string, options: RunOptions): Promise<StoredAnswer> {
    const facts: CallFacts = { durationMs: 0 };
    const secrets = (): string[] => [...(settings.secrets ?? []), ...toolCredentials(facts.history)];
    let sent = false;
    const timed: AgentRunner = {
      profile: (model) => profileOf(inner, model),
      async run(text, request) {
        request.signal?.throwIfAborted();
        store.assertWritable();
        sent = true;
        const start = performance.now();
        try {
          return await inner.run(text, request);
        } finally {
          facts.durationMs = Math.round(performance.now() - start);
        }
      },
    };
    try {
      const outcome = await guard(workspace?.wrap(timed) ?? timed)
        .run(prompt, { ...options, ...collectInto(facts) })
        .then((result) => ({ result }), faultOf);
      const { diff, ...rest } = toPortable(JSON.parse(JSON.stringify({ ...outcome, ...facts })), folderOf(options));
      const answer: StoredAnswer = {
        format: 1,
        key,
        at: new Date().toISOString(),
        ...redactor(secrets())({
          role: scope.role,
          model: options.model,
          label: options.label,
          trial: scope.trial,
          ...rest,
        }),
        ...(diff ? { diff: redactPatch(diff, secrets()) } : {}),
      };
      store.add(answer);
      return answer;
    } catch (error) {
      if (sent && errorCode(error) !== "BUDGET_EXCEEDED") {
        reportTo(options, redactor(secrets())(facts));
        giveReceipt(randomUUID(), options, facts);
      }
      throw error;
    }
  }

  /** A bought answer takes this way too, so that the first run sees just what later ones will. */
  function deliver(stored: StoredAnswer, fresh: boolean, options: RunOptions): unknown {
    const folder = folderOf(options);
    const answer = toLocal(stored, options.cwd?.startsWith(folder) ? folder : FOLDER);
    const age = fresh ? undefined : Math.max(0, Math.floor((Date.now() - Date.parse(answer.at)) / DAY_MS));
    giveReceipt(`${answer.key}@${answer.at}`, options, answer, age);
    reportTo(options, { ...answer, diff: stored.diff });
    if (answer.fault) throw new WorkflowError(answer.fault.message, answer.fault.code, answer.fault);
    return answer.result;
  }

  async function answer(prompt: string, options: RunOptions): Promise<unknown> {
    const { id, tools, problem } = profileOf(inner, options.model);
    const files = tools ? workspace?.state() : undefined;
    const request = answerKey(prompt, options, { scope, runner: id, folder: folderOf(options), files });
    // A retry is owed a new answer. Attempts that got none are not counted, since a later run will not repeat them.
    const retries = options.retry ? (answered.get(request) ?? 0) : 0;
    const key = retries > 0 ? `${request}.${retries}` : request;
    const slot = `${store.folder}:${key}`;

    let found = store.find(key);
    while (!found && !quoting && purchases.has(slot) && !purchases.get(slot)?.signal?.aborted) {
      const shared = await purchases.get(slot)?.answer;
      found = shared && { answer: shared, fresh: true };
    }
    if (found) {
      // Calls that start together must see one state of the files, as they did when they were bought.
      await null;
      if (found.answer.diff) workspace?.reuse(found.answer.diff);
    } else {
      if (quoting) throw new WorkflowError("This answer has yet to be bought.", NOT_BOUGHT);
      if (store.mode === "strict") throw notStored(settings, options);
      if (problem)
        throw new WorkflowError(problem.message, problem.kind === "no-key" ? "AUTH_REQUIRED" : "AGENT_EXECUTION_ERROR");
      const bought = buy(key, prompt, options);
      const purchase = { answer: bought.catch(() => undefined), signal: options.signal };
      purchases.set(slot, purchase);
      try {
        found = { answer: await bought, fresh: true };
      } finally {
        if (purchases.get(slot) === purchase) purchases.delete(slot);
      }
    }
    if (!options.signal?.aborted) answered.set(request, retries + 1);
    return deliver(found.answer, found.fresh, options);
  }

  return {
    profile: (model) => profileOf(inner, model),
    run: async (prompt, options) =>
      workspace && profileOf(inner, options.model).tools
        ? workspace.inTurn(() => answer(prompt, options))
        : answer(prompt, options),
  };
}

/** Rethrows a failure that says nothing about the model. */
function faultOf(error: unknown): Pick<StoredAnswer, "fault"> {
  const code = errorCode(error);
  if (!code || !isAnswerFault(code) || !isRecord(error)) throw error;
  const details = isRecord(error.details) ? error.details : undefined;
  return { fault: { code, message: errorMessage(error), recoverable: error.recoverable === true, details } };
}

function notStored({ store, scope }: StoredAnswersOptions, { label, model }: RunOptions): WorkflowError {
  return new WorkflowError(
    `No stored ${scope.role} answer for "${label ?? "an unlabelled call"}" on ${model ?? "the default model"}, ` +
      `trial ${scope.trial}, in ${store.folder}, and strict replay buys none. ` +
      "Run once with VITEST_EVALS_REPLAY_MODE=auto to record it, and commit that folder.",
    "ANSWER_NOT_STORED",
  );
}
