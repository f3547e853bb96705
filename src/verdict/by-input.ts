import * as z from "zod";
import { groupBy } from "../data/group-by.js";
import { callsByRun, distinctRuns } from "./by-run.js";
import type { Comparison, Role } from "./comparison.js";
import { casesWithin } from "./study.js";
import { type Tally, type Trial, tally, tallySchema, worstOf } from "./trial.js";

/** Inputs, each counted by its worst trial. */
export const byInputSchema = z.object({
  /** Those that the gap is measured on. They add up to `inputs`. */
  sample: tallySchema,
  /** Those that were picked for a check, such as for a rare outcome. */
  others: tallySchema,
  control: tallySchema,
});

/** Counts inputs, given the trials of each. */
export function tallyInputs(inputs: Iterable<Pick<Trial, "outcome" | "score">[]>): Tally {
  return tally(
    [...inputs].map((trials) => {
      const [first, ...later] = trials.filter(({ outcome }) => outcome !== "skipped");
      return first ? worstOf(first, ...later) : { outcome: "skipped" as const };
    }),
  );
}

/** How a candidate and its control did on each distinct input. */
export function byInput(comparison: Comparison): z.infer<typeof byInputSchema> {
  if (comparison.restsOnSteps) {
    const [sample, control] = [ofRuns(comparison, "candidate"), ofRuns(comparison, "control")];
    return { sample: tallyInputs(sample), others: tally([]), control: tallyInputs(control) };
  }
  const inputOf = new Map(casesWithin(comparison.study).map(({ id, input }) => [id, input]));
  const of = (role: Role) => groupBy(comparison.trials(role), (trial) => inputOf.get(trial.case));
  const [tried, sampled] = [
    of("candidate"),
    new Set<string | undefined>(comparison.sample.map((slot) => slot.case.input)),
  ];
  return {
    sample: tallyInputs([...sampled].map((input) => tried.get(input) ?? [])),
    others: tallyInputs([...tried].flatMap(([input, own]) => (sampled.has(input) ? [] : [own]))),
    control: tallyInputs(of("control").values()),
  };
}

/** For each run that the gap is measured on, the trials of its changed calls and its reruns. */
function ofRuns(whole: Comparison, role: Role): Trial[][] {
  const callsOf = callsByRun(whole);
  const reruns = groupBy(whole.trials(role), (trial) => trial.case);
  const sampled = new Set(whole.sample.map((slot) => slot.case));
  return distinctRuns(whole.study.cases).flatMap((run) => {
    const calls = callsOf(run).flatMap(({ step, slots }) => slots.flatMap((slot) => step.trial(role, slot) ?? []));
    const trials = [...calls, ...(reruns.get(run.id) ?? [])];
    return (run.changed ? calls.length > 0 : sampled.has(run) && trials.length > 0) ? [trials] : [];
  });
}
