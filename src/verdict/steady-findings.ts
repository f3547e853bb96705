import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { type Asking, type Comparison, inputsOf, meanOf, usableInputs } from "./comparison.js";
import { type Decision, inconclusive } from "./decision.js";
import { inputLimit, type Slot } from "./study.js";
import { faultIn, gravest, separateSlots, unlessUnasked } from "./suspicion.js";
import type { Trial } from "./trial.js";

/** The control nearly always repeats the findings with some label if it gives this share of them. */
const NEARLY_ALWAYS = 0.85;
/** Fewer inputs than this cannot tell the loss of one steady finding from noise, so a sign of it has more tried. */
const CLEARED_BY = 60;

/** One recorded finding, with the credit that each answer earned for it. */
interface RecordedFinding {
  slot: Slot;
  field: string;
  labels: string[];
  candidate: number;
  /** Until it is asked, the control counts as giving every finding. */
  control: number;
  /** In the control's second answer, if it gave one. */
  again?: number;
}

/**
 * Findings that come and go must not make up for those that the control nearly always repeats. So those are weighed by
 * themselves: the findings with one label, and the findings that the control gives twice.
 */
export function* checkSteadyFindings(comparison: Comparison): Asking<Decision | undefined> {
  const slots = separateSlots(comparison);
  const { margin } = comparison.study.rules;
  const items = (): RecordedFinding[] => slots.flatMap((slot) => itemsOf(comparison, slot));
  // The first answers pick out a label, so only second ones can confirm that its findings are steady.
  for (const answers of [(slot: Slot) => slot, secondOf]) {
    const suspects = byLabel(items(), margin).flatMap(({ group }) => group.map(({ slot }) => slot));
    yield* comparison.ask("control", [...new Set(suspects)].map(answers));
  }
  const labelled = gravest(byLabel(items(), margin).map(({ fault }) => fault));
  if (labelled?.verdict === "not-comparable") return unlessUnasked(comparison, labelled);

  const firsts = inputsOf(slots).map(([first]) => first);
  const mayLose = lossOf(items(), ({ control, candidate }) => Math.max(0, control - candidate)) > margin;
  if (!mayLose) return unlessUnasked(comparison, labelled);
  yield* comparison.ask("control", [...firsts, ...firsts.map(secondOf)]);
  const twice = items().filter(({ again }) => again !== undefined);
  const fields = [...groupBy(twice, ({ field }) => field)];
  const lost = fields.filter(([, own]) => lossOf(own, loneMiss) > margin / 2);
  const mayLookOn = firsts.length < Math.min(CLEARED_BY, usableInputs(comparison), inputLimit(comparison.study.rules));
  const faults = lost.map(([field, own]) => {
    const cause = { kind: "lost-findings" as const, field };
    return faultIn(gapsOf(own, loneMiss), cause) ?? (mayLookOn ? inconclusive(cause) : undefined);
  });
  return unlessUnasked(comparison, gravest([labelled, ...faults]));
}

/** The labels whose findings the control nearly always gives, and the candidate is likely to lose. */
function byLabel(items: RecordedFinding[], margin: number): { group: RecordedFinding[]; fault: Decision }[] {
  const given = ({ control, again = control }: RecordedFinding): number => (control + again) / 2;
  const lost = (item: RecordedFinding): number => given(item) - item.candidate;
  const labelled = items.flatMap((item) => item.labels.map((label) => ({ ...item, label })));
  const steady = [...groupBy(labelled, ({ label }) => label).values()].filter(
    (group) => Math.min(meanOf(group.map(given)), meanOf(group.map(({ again = 1 }) => again))) >= NEARLY_ALWAYS,
  );
  return steady.flatMap((group) => {
    const [{ field, label }] = group;
    const fault = faultIn(gapsOf(group, lost), { kind: "lost-findings", field, label }, steady.length);
    return fault && lossOf(group, lost) > margin ? { group, fault } : [];
  });
}

/** Among equal models, each of three answers is as likely as the others to be the only one without a finding. */
function loneMiss({ candidate, control, again = control }: RecordedFinding): number {
  const alone = (own: number, first: number, second: number): number => Math.max(0, Math.min(first, second) - own);
  return alone(candidate, control, again) - (alone(control, candidate, again) + alone(again, candidate, control)) / 2;
}

/** What the candidate loses, as a share of the findings that the control gives. */
function lossOf(items: RecordedFinding[], lost: (item: RecordedFinding) => number): number {
  return sum(items.map(lost)) / (sum(items.map(({ control, again = control }) => Math.min(control, again))) || 1);
}

function gapsOf(items: RecordedFinding[], lost: (item: RecordedFinding) => number): number[] {
  return [...groupBy(items, ({ slot }) => slot).values()].map((own) => meanOf(own.map(lost)));
}

function secondOf(slot: Slot): Slot {
  return { ...slot, trial: slot.trial + 1 };
}

function itemsOf(comparison: Comparison, slot: Slot): RecordedFinding[] {
  const control = (one: Slot): Trial | undefined => comparison.trial("control", one);
  const controls = [control(slot) ?? control({ ...slot, trial: 1 }), control(secondOf(slot))];
  return (comparison.trial("candidate", slot)?.findings ?? []).flatMap(({ field, path, items = [] }) => {
    const [first, second] = controls.map((trial) => trial?.findings?.find((one) => one.path === path)?.items);
    // An answer that failed on another field says nothing of its findings.
    if (controls[0] && !first) return [];
    return items.map(({ credit: candidate, labels }, at) => {
      return { slot, field, labels, candidate, control: first?.[at]?.credit ?? 1, again: second?.[at]?.credit };
    });
  });
}
