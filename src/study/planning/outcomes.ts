import { groupBy } from "../../data/group-by.js";
import { canonicalJson, type Json } from "../../data/json.js";
import type { Fields } from "../../scoring/fields/field.js";
import { type Outcome, outcomeReader } from "../../scoring/fields/outcomes.js";
import type { Shape } from "../../scoring/fields/place.js";
import type { Trial } from "../../verdict/trial.js";

type ShapedReference = { reference: unknown } & Shape;

/** Names the outcomes of a step's references, and those that an answer has earned. */
export interface StepOutcomes {
  recorded(one: ShapedReference): string[];
  earned(one: ShapedReference, trial: Pick<Trial, "answer" | "outcome" | "score" | "findings">): string[] | undefined;
}

/** Up to this share of the inputs, the mean alone might not show that a candidate misses an outcome. */
const RARE = 1 / 3;

/** The outcomes of a step with these references. Some other finding in place of a rare one does not earn its outcome. */
export function stepOutcomes(all: ShapedReference[], fields?: Fields): StepOutcomes {
  const read = outcomeReader(all, fields);
  const recorded = (one: ShapedReference): string[] => read(one.reference, one).map(nameOf);
  const uses = groupBy(all.flatMap(recorded), (name) => name);
  const isRare = (name: string): boolean => (uses.get(name)?.length ?? 0) <= all.length * RARE;
  return {
    recorded,
    earned(one, { answer, outcome, score, findings = [] }) {
      if (answer === undefined) return undefined;
      const given = read(answer, one);
      if (outcome !== "fail") return given.map(nameOf);
      const missed = new Set(findings.flatMap((list) => list.missed.map(canonicalJson)));
      const found = score ? recorded({ ...one, reference: without(one.reference, missed) }) : [];
      return given.filter((each) => !each.isLoose || !isRare(nameOf(each)) || found.includes(nameOf(each))).map(nameOf);
    },
  };
}

/** An outcome as reports show it: `approved: false`. */
function nameOf({ field, value }: Outcome): string {
  return `${field || "the answer"}: ${JSON.stringify(value)}`;
}

function without(reference: unknown, items: Set<string>): Json {
  return JSON.parse(JSON.stringify(reference), (_, value) =>
    Array.isArray(value) ? value.filter((item) => !items.has(canonicalJson(item))) : value,
  );
}
