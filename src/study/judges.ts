import { openAnswers } from "../model/answer-store.js";
import { untilAborted } from "../model/observe-call.js";
import type { Receipt } from "../model/receipt.js";
import type { AgentRunner } from "../model/runner.js";
import { trialRunner } from "../model/trial-runner.js";
import type { TextJudge } from "../scoring/judge/judge.js";
import { chooseJudge, modelFamily } from "../scoring/judge/model-family.js";
import type { Lab } from "./lab.js";
import { expectedCost } from "./pricing.js";

/** A model that can judge. */
export interface JudgeModel {
  model: string;
  /** Serves it in place of the lab's runner, and hides which model it is. */
  runner?: AgentRunner;
  /** Nothing tells it from another judge of the same name, so its verdicts are not stored. */
  anonymous?: boolean;
}

/** On whose account a judge is asked. */
interface Hearing {
  scope: { sample: string; trial: number };
  occurrence?: number;
  /** Texts that the judge is shown, and that are redacted if it repeats them. */
  secrets?: string[];
  onReceipt?(receipt: Receipt): void;
  signal?: AbortSignal;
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

/** Asks a judge through the lab's stored answers and budget. One that has tools works in an empty folder. */
export function askJudge(lab: Lab, judge: JudgeModel, hearing: Hearing): TextJudge["ask"] {
  const { scope, occurrence, secrets, onReceipt, signal } = hearing;
  const store = judge.anonymous ? openAnswers(lab.store.folder, "off") : lab.store;
  return async ({ prompt, schema, round, order }) => {
    const workspace = lab.workspaces.open();
    const runner = trialRunner(judge.runner ?? lab.runner, {
      ...lab,
      store,
      workspace,
      secrets,
      onReceipt,
      scope: { ...scope, role: "judge", sample: `${scope.sample} ${round} ${order}` },
      estimate: () => expectedCost(lab, judge.model, prompt),
    });
    const options = { label: "judge", model: judge.model, schema, cwd: workspace.path, occurrence, signal };
    try {
      return await untilAborted(signal, () => runner.run(prompt, options));
    } finally {
      await workspace.dispose();
    }
  };
}
