import type { JsonSchema } from "../../data/json.js";
import type { AnswerScope } from "../../model/answers/answer-key.js";
import type { AnswerStore } from "../../model/answers/answer-store.js";
import { storedAnswers } from "../../model/answers/stored-answers.js";
import { untilAborted } from "../../model/calls/observe-call.js";
import type { CacheMark } from "../../model/conversation.js";
import type { Receipt } from "../../model/money/receipt.js";
import { type AgentRunner, profileOf } from "../../model/runner.js";
import { startOf } from "../../scoring/judge/judge-prompt.js";
import { chooseJudge, modelFamily } from "../../scoring/judge/model-family.js";
import type { SuiteContext } from "../context.js";
import { estimateOf } from "../money/pricing.js";

/** A model that can judge. */
export interface JudgeModel {
  model: string;
  /** Serves it in place of the suite's runner, and hides which model it is. */
  runner?: AgentRunner;
  /** Set if nothing tells it from another judge of the same name: its verdicts are then kept here, in memory. */
  memory?: AnswerStore;
}

/** The first judge outside every candidate's family. A harness whose name shows no maker is the user's own choice. */
export function judgeFor(
  judges: JudgeModel[],
  candidates: string[],
  families?: Record<string, string>,
): JudgeModel | undefined {
  const opaque = judges.findIndex(({ model, runner }) => runner && !modelFamily(model, families));
  if (opaque === 0 || candidates.length === 0) return judges[0];
  const named = judges.slice(0, opaque < 0 ? undefined : opaque).map(({ model }) => model);
  try {
    const chosen = chooseJudge(named, candidates, families);
    return judges.find(({ model }) => model === chosen);
  } catch (error) {
    if (opaque < 0) throw error;
    return judges[opaque];
  }
}

/** `judgeFor`, for answers that seldom need a judge unless `isNeeded`. Those go unscored if no judge is fit for them. */
export function judgeIfAny(
  judges: JudgeModel[],
  candidates: string[],
  families: Record<string, string> | undefined,
  isNeeded: boolean,
): JudgeModel | undefined {
  try {
    return judges.length > 0 ? judgeFor(judges, candidates, families) : undefined;
  } catch (error) {
    if (isNeeded) throw error;
    return undefined;
  }
}

/** For which answer a judge is asked. */
export interface Asker {
  scope: Omit<AnswerScope, "role" | "sample"> & { sample: string };
  occurrence?: number;
  /** Texts that the judge is shown, and that are redacted if it repeats them. */
  secrets?: string[];
  onReceipt?(receipt: Receipt): void;
  signal?: AbortSignal;
}

/** How a judge is asked about a trial. Identical answers to a case are judged once. */
export function judgeScopeOf(
  { sample, occurrence }: { sample: string; occurrence?: number },
  trial: number,
): Pick<Asker, "scope" | "occurrence"> {
  return { scope: { sample, trial, sharedWith: 1 }, occurrence };
}

/** One request to a judge. Each round and order is a sample of its own. */
type JudgeQuestion = { prompt: string; instructions?: string; schema?: JsonSchema; round: number; order: string };

/** Asks a judge through the suite's stored answers and budget. One that has tools works in an empty folder. */
export function askJudge(
  context: SuiteContext,
  judge: JudgeModel,
  asker: Asker,
): (question: JudgeQuestion) => Promise<unknown> {
  const { scope, occurrence, secrets, onReceipt, signal } = asker;
  const own = { ...context, runner: judge.runner ?? context.runner, store: judge.memory ?? context.store };
  return async ({ prompt, instructions, schema, round, order }) => {
    const workspace = context.workspaces.open();
    let wasStored = false;
    const runner = storedAnswers(own.runner, {
      ...own,
      workspace,
      secrets,
      onReceipt(receipt) {
        wasStored = !receipt.bought;
        onReceipt?.(receipt);
      },
      scope: { ...scope, role: "judge", sample: `${scope.sample} ${round} ${order}` },
      estimate: () => estimateOf(own, judge.model, prompt),
    });
    const options = {
      label: "judge",
      model: judge.model,
      instructions,
      schema,
      cwd: workspace.path,
      occurrence,
      signal,
    };
    const ask = (cacheMarks: CacheMark[]): Promise<unknown> =>
      untilAborted(signal, () => runner.run(prompt, cacheMarks.length > 0 ? { ...options, cacheMarks } : options));
    // A coding agent or a harness words its own request, in which we can mark nothing.
    const start = profileOf(runner, judge.model).conversations ? startOf(prompt) : "";
    try {
      return await untilAborted(signal, () => context.judgeCache.ask(judge.model, start, ask, () => wasStored));
    } finally {
      await workspace.dispose();
    }
  };
}
