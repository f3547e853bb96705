import type { HarnessRun, JsonValue } from "vitest-evals";
import type { ModelUse } from "../../baseline/retired-models.js";
import type { Receipt } from "../../model/money/receipt.js";
import type { SuiteContext } from "../../study/context.js";
import { priceOf } from "../../study/money/pricing.js";
import { unjudgedTrial } from "../../study/trials/answer-trial.js";
import { type Answered, isControl, liveCalls, type Reference, referenceOf, sampleOf } from "../../study/trials/work.js";
import type { Case, PerRun } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import { harnessRun } from "./harness-run.js";
import { RunHandle } from "./run-handle.js";

/** What the reporter must know of a trial that belongs to no planned study. */
export interface ByHand {
  /** Tells apart the harnesses of one file. */
  harness: string;
  whole: boolean;
  step: string;
  /** The recorded model, as it was asked for and as it is shown. */
  from: string;
  recordedModel: string;
  candidate: string;
  crossHarness: boolean;
  case: Omit<Case, "outcomes">;
  /** Of this baseline alone. */
  perRun: PerRun;
  runCost: number | null;
  use: ModelUse;
}

/** The artifact `substitution`, by which a run of `substitutionHarness` is known, and which has what its judges need. */
export interface Substitution extends Omit<Reference, "reference"> {
  baseline: string;
  isControl: boolean;
  /** The trial before any judge has seen it. */
  trial: Trial;
  receipts: Receipt[];
  /** They keep a judge's stored answers on this case apart from those on others. */
  sample: string;
  occurrence?: number;
  /** Absent in a study, which knows all that already. */
  byHand?: ByHand;
}

/** A trial's answer as a harness's run. */
export function substitutionRun<Output extends JsonValue | undefined>(
  context: SuiteContext,
  answered: Answered,
  byHand?: ByHand,
): HarnessRun<Output> {
  const { work, answer, failure, files, calls, report, receipts } = answered;
  const { source } = work;
  const call = "call" in work ? work.call : undefined;
  const { reference, ...asked } = referenceOf(work);
  const substitution: Substitution = {
    ...asked,
    baseline: source.name,
    isControl: isControl(work),
    trial: unjudgedTrial(context, answered),
    receipts,
    ...sampleOf(work),
    byHand,
  };
  return harnessRun<Output>({
    name: source.baseline.workflow,
    output: answer,
    calls,
    cost: priceOf(context, calls).cost,
    model: liveCalls(answered)[0]?.options.model,
    error: failure,
    artifacts: {
      reference,
      report: byHand ? { ...report, calls: report.calls.filter(({ mode }) => mode !== "served") } : report,
      diff: files?.diff,
      calls: call ? undefined : calls,
      substitution,
      agentprismEvals: new RunHandle({ trial: { context, work } }),
    },
  });
}

/** What a run says of itself, if it is one of `substitutionHarness`, under whatever name. */
export function substitutionOf(run: Pick<HarnessRun, "artifacts"> | undefined): Substitution | undefined {
  const substitution = run?.artifacts?.substitution as Substitution | undefined;
  return substitution?.trial ? substitution : undefined;
}
