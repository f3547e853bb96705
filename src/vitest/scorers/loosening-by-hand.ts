import type { Receipt } from "../../model/money/receipt.js";
import type { Fields } from "../../scoring/fields/field.js";
import { canLoosen, loosen } from "../../scoring/loosening/loosen.js";
import type { Loosening } from "../../scoring/loosening/loosening.js";
import type { Sample } from "../../scoring/loosening/survey.js";
import type { SubstitutionHarness, SubstitutionInput } from "../harnesses/substitution-harness.js";
import { substitutionOf } from "../harnesses/substitution-run.js";

/** The control answers twice, and twice more if it has varied. */
const TRIALS = [
  [1, 2],
  [3, 4],
];

interface Judged {
  harness?: Pick<SubstitutionHarness<undefined>, "run">;
  input?: SubstitutionInput;
  signal?: AbortSignal;
}

/**
 * What may vary in a suite by hand, which has no first round to go by. Where an answer
 * fails only on what could be loosened, the control answers that case, as it would in a test without `model`.
 */
export async function looseningByHand(
  { harness, input, signal }: Judged,
  sample: Sample,
  fields: Fields | undefined,
  receipts: Receipt[],
): Promise<Loosening[]> {
  if (!harness || !input?.baseline || input.report || !canLoosen(sample, fields)) return [];
  const answerOf = async (trial: number): Promise<Sample[]> => {
    const run = await harness.run(
      { ...input, model: undefined, trial },
      { signal, study: {}, artifacts: {}, setArtifact() {} },
    );
    receipts.push(...(substitutionOf(run)?.receipts ?? []));
    return run.output === undefined ? [] : [{ ...sample, answer: run.output }];
  };
  const samples: Sample[] = [];
  for (const trials of TRIALS) {
    samples.push(...(await Promise.all(trials.map((trial) => answerOf(trial).catch(() => [])))).flat());
    if (!samples.some((one) => canLoosen(one, fields))) return [];
  }
  return loosen(samples, fields).loosened;
}
