import type { Receipt } from "../model/receipt.js";
import { selectCalls } from "../replay/targets.js";
import type { Attempt } from "../study/attempt.js";
import { caseOf, perRunOf } from "../study/cases.js";
import type { Lab } from "../study/lab.js";
import { candidateName } from "../study/options.js";
import { crossesHarness, modelOf } from "../study/pricing.js";
import { measure } from "../study/score-attempt.js";
import type { PerRun } from "../verdict/cost.js";
import type { Observation } from "../verdict/study.js";
import type { Case } from "../verdict/trial.js";

/** What a run of `substitutionHarness` tells the reporter, in its artifact `trial`. */
export interface HandTrial {
  /** Tells apart the harnesses of one file. */
  harness: number;
  whole: boolean;
  step: string;
  /** `null` for the control. */
  candidate: string | null;
  recordedModel: string;
  crossHarness: boolean;
  case: Case;
  /** Of this baseline alone. */
  perRun: PerRun;
  runCost: number | null;
  measured: ReturnType<typeof measure>;
  /** Set when the attempt itself decides the trial, or rules out a pass. */
  ending?: Pick<Observation, "outcome" | "reason">;
  receipts: Receipt[];
}

const perRuns = new WeakMap<object, Map<string | undefined, PerRun>>();

/** The facts of an attempt that the fold of a suite made by hand needs. */
export function handTrial(harness: number, lab: Lab, attempt: Attempt): HandTrial {
  const { assignment, failure, files, receipts } = attempt;
  const { source, role } = assignment;
  const whole = "live" in assignment;
  const [candidate = {}] = whole ? assignment.live : [assignment.candidate];
  const calls = whole ? assignment.live.flatMap((target) => selectCalls(source.baseline, target)) : [assignment.call];
  const steps = new Set(calls.map((call) => call.step));
  const step = steps.size > 1 ? "*" : [...steps].join();
  // Worked out once, so that a trial's time does not grow with the length of its baseline.
  const known = perRuns.get(source) ?? new Map<string | undefined, PerRun>();
  perRuns.set(source, known);
  const perRun = (of: string | undefined): PerRun =>
    known.get(of) ?? (known.set(of, perRunOf(lab, [source.baseline], of)).get(of) as PerRun);
  const failed = failure && failure.code !== "CHECKPOINT_REQUIRED";
  return {
    harness,
    whole,
    step,
    candidate: role === "control" ? null : candidateName(candidate),
    recordedModel: (calls[0] && modelOf(calls[0])) ?? "default",
    crossHarness: calls.some((call) => crossesHarness(call, candidate.model)),
    case: caseOf(lab, assignment),
    perRun: perRun(whole ? undefined : step),
    runCost: perRun(undefined).cost,
    measured: measure(lab, attempt),
    ending: failed
      ? { outcome: failure.outcome === "fault" ? "fail" : "error", reason: failure.message }
      : files?.outcome === "pass"
        ? undefined
        : files && { outcome: files.outcome, reason: files.reason },
    receipts,
  };
}
