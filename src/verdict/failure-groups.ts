import * as z from "zod";
import { groupBy } from "../data/group-by.js";
import { CHECKED } from "./checks.js";
import { type Asking, type Comparison, meanOf } from "./comparison.js";
import { fisherExact } from "./statistics.js";
import { type Case, slotsOf } from "./study.js";
import { pointsOf } from "./trial.js";

const share = z.object({ failed: z.int().nonnegative(), inputs: z.int().nonnegative() });

/** Inputs on which a candidate fails more often than chance would explain. */
export const failureGroupSchema = z.object({
  /** What they have in common: a request of at least or at most `value` characters, a recorded outcome, or a trait of the run. */
  by: z.enum(["longer", "shorter", "outcome", "trait"]),
  value: z.string(),
  inside: share,
  outside: share,
});
export type FailureGroup = z.infer<typeof failureGroupSchema>;

interface InputGroup extends Pick<FailureGroup, "by" | "value"> {
  has(one: Case): boolean;
}

/** How often a candidate whose failures fall at random is said to have a group. */
const BY_CHANCE = 0.02;
/** Requests count as longer than the others only by this factor. */
const LONGER = 1.25;
const MOST = { named: 2, untried: 10, suspects: 2 };

/** The groups in which a candidate's failures cluster, the surest first. */
export function failureGroups(comparison: Comparison): FailureGroup[] {
  const failing = failingOf(comparison);
  const found = tested(failing).filter(({ isShown }) => isShown);
  const named: typeof found = [];
  for (const one of found) {
    const isNew = [...failing.keys()].every((own) => !one.has(own) || !named.some((other) => other.has(own)));
    if (isNew) named.push(one);
  }
  return named.slice(0, MOST.named).map(({ by, value, inside, outside }) => ({ by, value, inside, outside }));
}

/** Tries one input of each trait that the sample missed, if the candidate `holds`, and a few more where it has always failed. */
export function* probeGroups(comparison: Comparison, holds: boolean): Asking<void> {
  const { cases, rules } = comparison.study;
  if (rules.byHand || rules.mostInputs) return;
  const untried = (): Case[] =>
    cases.filter((one) => !one.redacted && !comparison.trial("candidate", { case: one, trial: 1 }));
  function* tryAll(some: Case[]): Asking<void> {
    const slots = slotsOf([...new Set(some)], 1);
    yield* comparison.ask("candidate", slots);
    const failed = slots.filter((slot) => comparison.trial("candidate", slot)?.outcome === "fail");
    yield* comparison.ask("control", failed);
  }

  const seen = new Set([...failingOf(comparison).keys()].flatMap(({ traits = [] }) => traits));
  const missed = untried().flatMap((one) =>
    (one.traits ?? []).flatMap((trait) => (seen.has(trait) ? [] : { trait, one })),
  );
  const largest = [...groupBy(missed, ({ trait }) => trait).values()].sort((a, b) => b.length - a.length);
  if (holds) yield* tryAll(largest.slice(0, MOST.untried).map(([{ one }]) => one));

  const groups = tested(failingOf(comparison));
  if (groups.some(({ isShown }) => isShown)) return;
  const suspects = groups.filter(
    ({ by, inside, outside }) =>
      by !== "outcome" && inside.failed === inside.inputs && (outside.failed === 0 || (holds && by === "trait")),
  );
  const more = suspects.slice(0, MOST.suspects).flatMap(({ has, outside }) => [
    ...untried()
      .filter(has)
      .slice(0, CHECKED.inputs - 1),
    ...untried()
      .filter((one) => !has(one))
      .slice(0, Math.max(0, 2 * CHECKED.inputs - outside.inputs)),
  ]);
  yield* tryAll(more);
}

/** For each input that was scored, whether the candidate mostly failed it where the control did not. */
function failingOf(comparison: Comparison): Map<Case, boolean> {
  const scored = comparison.trials("candidate").filter((trial) => pointsOf(trial) !== undefined);
  const byCase = groupBy(scored, (trial) => trial.case);
  return new Map(
    comparison.study.cases.flatMap((one) => {
      const slots = byCase.get(one.id)?.map(({ trial }) => ({ case: one, trial }));
      return slots ? [[one, meanOf(comparison.trialGaps("against", slots)) >= 0.5]] : [];
    }),
  );
}

/** Each group by Fisher's exact test, corrected for their number, the least likely by chance first. */
function tested(failing: Map<Case, boolean>): (InputGroup & FailureGroup & { isShown: boolean })[] {
  const cases = [...failing.keys()];
  if (new Set(failing.values()).size < 2) return [];
  const shareOf = (some: Case[]): FailureGroup["inside"] => ({
    failed: some.filter((one) => failing.get(one)).length,
    inputs: some.length,
  });
  const groups = [...groupsIn(cases)].flatMap((group) => {
    const [inside, outside] = [shareOf(cases.filter(group.has)), shareOf(cases.filter((one) => !group.has(one)))];
    return outside.inputs > 0 ? [{ ...group, inside, outside, chance: fisherExact(inside, outside) }] : [];
  });
  // The thresholds of size are nested, so together they are worth only a few tests.
  const sizes = groups.filter(({ by }) => by === "longer" || by === "shorter").length;
  const tests = groups.length - sizes + Math.min(sizes, 4 * Math.log2(sizes + 1));
  return groups
    .sort((a, b) => a.chance - b.chance)
    .map(({ chance, ...group }) => ({ ...group, isShown: group.inside.failed > 1 && chance * tests <= BY_CHANCE }));
}

function* groupsIn(cases: Case[]): Generator<InputGroup> {
  for (const value of new Set(cases.flatMap(({ traits = [] }) => traits)))
    yield { by: "trait", value, has: ({ traits = [] }) => traits.includes(value) };
  for (const value of new Set(cases.flatMap(({ outcomes }) => outcomes)))
    yield { by: "outcome", value, has: ({ outcomes }) => outcomes.includes(value) };

  const bySize = cases.toSorted((a, b) => (a.size ?? 0) - (b.size ?? 0));
  const sizeAt = (at: number): number => bySize[Math.floor(at)]?.size ?? 0;
  for (let at = 1; at < bySize.length; at++) {
    const [below, above] = [sizeAt(at - 1), sizeAt(at)];
    const isApart = below < above && sizeAt((at + bySize.length) / 2) > LONGER * sizeAt(at / 2);
    if (!isApart) continue;
    yield { by: "longer", value: `${above}`, has: ({ size = 0 }) => size >= above };
    yield { by: "shorter", value: `${below}`, has: ({ size = 0 }) => size <= below };
  }
}
