import type { Comparison } from "./comparison.js";
import { type BeforeAndAfter, type Cost, delta, distinctTerms, total } from "./cost.js";

type StepFigures = { cost: Cost; tokens: BeforeAndAfter; latencyMs: BeforeAndAfter };

/**
 * What a change does to the price of a run, from its `steps`. They know that better than a few reruns do, unless the
 * `reruns` show that it makes later steps dearer.
 */
export function pricesByStep(
  { study: { subject, cases } }: Comparison,
  steps: StepFigures[],
  reruns: StepFigures,
): StepFigures {
  const share = (subject.kind === "workflow" && subject.share) || 1;
  const summed = (of: (step: StepFigures) => number | null): number | null => {
    const all = total(steps.map(of));
    return all && all / share;
  };
  const changeIn = (figure: keyof StepFigures): BeforeAndAfter => {
    const { baseline } = reruns[figure];
    return { baseline, candidate: total([baseline, summed((step) => delta(step[figure]))]) };
  };
  const terms = distinctTerms(steps.flatMap(({ cost }) => cost.terms ?? []));
  const cost: Cost = {
    ...changeIn("cost"),
    delta: summed((step) => step.cost.delta),
    low: summed((step) => step.cost.low ?? null),
    high: summed((step) => step.cost.high ?? null),
    crossHarness: reruns.cost.crossHarness,
    ...(terms.length > 0 && { terms }),
  };
  const isDearer = (reruns.cost.low ?? Number.NEGATIVE_INFINITY) > (cost.high ?? cost.delta ?? 0) + 1e-9;
  const isMostlyRerun = cases.filter(({ changed }) => !changed).length * 2 > cases.length;
  if (isDearer || isMostlyRerun) return { cost: reruns.cost, tokens: reruns.tokens, latencyMs: reruns.latencyMs };
  return { cost, tokens: changeIn("tokens"), latencyMs: changeIn("latencyMs") };
}
