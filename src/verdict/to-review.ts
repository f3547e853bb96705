import { sum } from "../data/sum.js";
import { type Comparison, inputsOf } from "./comparison.js";
import { fewestInputs } from "./evidence.js";
import type { Slot } from "./study.js";
import { isUnruled } from "./trial.js";

/** Real models of equal accuracy differ on up to a quarter of their inputs. From this share on, one is taken to be worse. */
const MOST_DIFFERING = 0.3;
/** That belief weighs as much as so many rulings. */
const PRIOR_RULINGS = 2;

/** The numbers of inputs at which a study stops for a review. Each doubles the last, so that sittings are few. */
export function sittings(margin: number): [number, ...number[]] {
  const first = 3 * fewestInputs(margin);
  return [first, 2 * first, 4 * first, 8 * first];
}

/**
 * Whether a candidate has a real chance once its differences are ruled: it would be within the margin if they went as
 * the rulings so far did. A small sample gets the benefit of the doubt. A changed script gets none.
 */
export function mayBeCleared(comparison: Comparison, isWhole: boolean): boolean {
  const { subject, rules } = comparison.study;
  if (subject.kind === "workflow" && subject.script) return false;
  const has = (own: Slot[], role: "candidate" | "control"): boolean =>
    own.some((slot) => isUnruled(comparison.trial(role, slot)));
  const gaps = comparison.inputGaps("against");
  const inputs = inputsOf(comparison.sample).map((own, at) => ({
    gap: gaps[at] ?? 0,
    differs: has(own, "candidate"),
    isOpen: has(own, "candidate") || has(own, "control"),
    isRuled: own.some((slot) => {
      const { by, compared } = comparison.trial("candidate", slot)?.review ?? {};
      return by === "ruling" && compared?.outcome !== "pass";
    }),
  }));
  const ruled = inputs.filter(({ isRuled, isOpen }) => isRuled && !isOpen).map(({ gap }) => gap);
  const isReviewed = inputs.some(({ isRuled }) => isRuled);
  const differing = inputs.filter(({ differs }) => differs).length;
  if (isReviewed ? !inputs.some(({ isOpen }) => isOpen) : differing === 0 || differing * 2 > inputs.length)
    return false;

  const loss = (sum(ruled) + (PRIOR_RULINGS * rules.margin) / MOST_DIFFERING) / (ruled.length + PRIOR_RULINGS);
  const expected = sum(inputs.map(({ gap, isOpen }) => (isOpen ? Math.sign(gap) * loss : gap))) / inputs.length;
  const doubt = isWhole || inputs.length >= sittings(rules.margin)[0] ? 0 : 2 / Math.sqrt(inputs.length);
  return expected < rules.margin * (1 + doubt) - 1e-9;
}
