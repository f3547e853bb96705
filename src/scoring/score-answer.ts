import type { Json } from "../data/json.js";
import { violationOf } from "../data/json-schema.js";
import { redactor } from "../secrets/secrets.js";
import { compareCase } from "./fields/compare-fields.js";
import { describeDifference } from "./fields/describe-difference.js";
import type { FieldOptions } from "./fields/place.js";
import { judgeFreeText, type TextJudge } from "./judge/judge.js";
import type { Score } from "./score.js";

/** An answer, the reference that it is held against, and the task that both were given. */
interface Attempt {
  task: string;
  reference: unknown;
  answer: unknown;
  /** Texts to keep out of the reason, where they might be cut short and so not be recognised later. */
  secrets?: string[];
}

/**
 * Scores an answer by its schema, then its fields, then the judge, who is asked only if all else passed.
 * Rejects with the judge's own error when it could not be reached or paid.
 */
export async function scoreAnswer(input: Attempt & FieldOptions & { judge?: TextJudge }): Promise<Score> {
  const { task, reference, answer, schema, fields, judge } = input;
  if (isEmpty(answer) && !isEmpty(reference)) {
    const differences = [{ path: "", field: "", kind: "missing" as const, reference: reference as Json }];
    return { outcome: "fail", reason: "the answer is empty", differences, notes: [] };
  }
  const violation = schema && (await violationOf(schema, answer));
  if (violation) return { outcome: "fail", reason: `breaks the schema: ${violation}`, differences: [], notes: [] };

  const { differences, freeText, notes } = compareCase(reference, answer, { schema, fields });
  const [first, ...others] = differences;
  if (first) {
    const reason =
      describeDifference(redactor(input.secrets)(first)) + (others.length > 0 ? ` (and ${others.length} more)` : "");
    return { outcome: "fail", reason, differences, notes };
  }
  if (freeText.length === 0) return { outcome: "pass", differences, notes };
  if (!judge) {
    const where = freeText[0]?.path ? ` in ${freeText[0].path}` : "";
    return {
      outcome: "unscored",
      cause: "no-judge",
      reason: `free text differs${where}, and no judge is set`,
      differences,
      notes,
    };
  }
  const judged = await judgeFreeText(task, freeText, judge);
  return { ...judged, notes: [...notes, ...judged.notes] };
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "string" && value.trim() === "");
}
