import type { HarnessRun } from "vitest-evals";
import type { Receipt } from "../../model/money/receipt.js";
import type { Fields } from "../../scoring/fields/field.js";
import { canLoosen, loosen } from "../../scoring/loosening/loosen.js";
import type { Loosening } from "../../scoring/loosening/loosening.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import { answerTrial } from "../../study/trials/answer-trial.js";
import type { Work } from "../../study/trials/work.js";
import { RunHandle } from "../harnesses/run-handle.js";
import type { SubstitutionInput } from "../harnesses/substitution-harness.js";

/** The control answers twice, and twice more if it has varied. */
const TRIALS = [
  [1, 2],
  [3, 4],
];

interface Judged {
  run: HarnessRun;
  input?: SubstitutionInput;
  signal?: AbortSignal;
}

/**
 * What may vary in a suite by hand, which has no first round to go by. Where an answer
 * fails only on what could be loosened, the control answers that case, as it would in a test without `model`.
 */
export async function looseningByHand(
  { run, input, signal }: Judged,
  sample: Sample,
  fields: Fields | undefined,
  receipts: Receipt[],
): Promise<Loosening[]> {
  const { context, work } = RunHandle.of(run).trial ?? {};
  if (!context || !work || input?.report || !canLoosen(sample, fields)) return [];
  const answerOf = async (trial: number): Promise<Sample[]> => {
    const { answer, receipts: own } = await answerTrial(context, controlOf(work, trial), signal);
    receipts.push(...own);
    return answer === undefined ? [] : [{ ...sample, answer }];
  };
  const samples: Sample[] = [];
  for (const trials of TRIALS) {
    samples.push(...(await Promise.all(trials.map(answerOf))).flat());
    if (!samples.some((one) => canLoosen(one, fields))) return [];
  }
  return loosen(samples, fields).loosened;
}

function controlOf(work: Work, trial: number): Work {
  if ("call" in work) return { ...work, trial, candidate: {} };
  return {
    ...work,
    trial,
    live: work.live.map(({ model, mode, configOptions, instructions, ...selector }) => selector),
  };
}
