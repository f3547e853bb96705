import { type Comparison, inputsOf } from "./comparison.js";
import { type Cause, type Decision, inconclusive } from "./decision.js";
import { evidence, fewestInputs, SHOWN } from "./evidence.js";
import type { Slot } from "./study.js";

/** A fault is likely, though not shown, when a bet on it would have nearly quadrupled its stake: two clean misses do. */
export const LIKELY = Math.log(3.5);

/** What some gaps, each from -1 to 1, say of a fault: it is shown, it is likely, or there is no sign of it. Looking in many `places` costs evidence. */
export function faultIn(gaps: number[], cause: Cause, places = 1): Decision | undefined {
  const strength = evidence(gaps, 1) - Math.log(places);
  if (strength >= SHOWN) return { verdict: "not-comparable", cause };
  return strength >= LIKELY ? inconclusive(cause) : undefined;
}

/** A fault that is shown, or else one that is likely. */
export function gravest(found: (Decision | undefined)[]): Decision | undefined {
  return found.find((one) => one?.verdict === "not-comparable") ?? found.find(Boolean);
}

/** A fault is no verdict while the control, which might excuse it, could not be bought. */
export function unlessUnasked(comparison: Comparison, fault: Decision | undefined): Decision | undefined {
  const obstacle = comparison.obstacles.control;
  return fault && obstacle && !comparison.uncontrolled ? inconclusive({ kind: "looks-worse", obstacle }) : fault;
}

/** The trials that count as separate evidence: one of each input, or all of them where the inputs are few. */
export function separateSlots({ sample, study }: Comparison): Slot[] {
  const inputs = inputsOf(sample);
  return inputs.length >= fewestInputs(study.rules.margin) ? inputs.map(([first]) => first) : sample;
}
