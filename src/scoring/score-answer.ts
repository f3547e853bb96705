import { groupBy } from "../data/group-by.js";
import type { Json } from "../data/json.js";
import { violationOf } from "../data/json-schema.js";
import { schemaViolation } from "../data/schema-check.js";
import { redactor } from "../secrets/secrets.js";
import { compareAnswers } from "./fields/compare-fields.js";
import type { FieldsCompared } from "./fields/comparison.js";
import { describeDifference } from "./fields/describe-difference.js";
import { needsPairing } from "./fields/finding-lists.js";
import { markEnums } from "./fields/mark-enums.js";
import type { FieldOptions, Shape } from "./fields/place.js";
import { toolCallsOf } from "./fields/tool-calls.js";
import { mayPair, pairFindings } from "./findings/pair-findings.js";
import { type ScoredFindings, scoreFindings } from "./findings/score-findings.js";
import { judgeFreeText, judgementOf, type TextJudge, unusable } from "./judge/judge.js";
import type { LooseValue, Score } from "./score.js";

/** An answer, the reference that it is held against, and the task that both were given. */
interface Attempt {
  task: string;
  reference: unknown;
  answer: unknown;
  /** Texts to keep out of the reason, where they might be cut short and so not be recognised later. */
  secrets?: string[];
}

/** So many values of one field are kept from each answer, however long its lists are. */
const MOST_LOOSE = 20;

type Result = Omit<Score, "differences" | "notes"> & { notes?: string[] };

/**
 * Scores an answer by its schema, then its fields, then the judge, who is asked only if all else passed.
 * Rejects with the judge's own error when it could not be reached or paid.
 */
export async function scoreAnswer(input: Attempt & FieldOptions & { judge?: TextJudge }): Promise<Score> {
  const { task, reference, answer, schema, tools, fields, judge } = input;
  if (isEmpty(answer) && !isEmpty(reference)) {
    const differences = [{ path: "", field: "", kind: "missing" as const, reference: reference as Json }];
    return { outcome: "fail", fault: "empty", reason: "the answer is empty", differences, notes: [] };
  }
  const violation = await violationIn(answer, input);
  if (violation)
    return { outcome: "fail", fault: "schema", reason: `breaks the schema: ${violation}`, differences: [], notes: [] };

  const comparison = compareAnswers(reference, answer, { schema, tools, fields });
  const { differences, notes, loose } = comparison;
  const [first, ...others] = differences;
  if (first) {
    const reason =
      describeDifference(redactor(input.secrets)(first)) + (others.length > 0 ? ` (and ${others.length} more)` : "");
    const marked = markEnums(differences, [reference, answer], { schema, tools, fields });
    return { outcome: "fail", fault: "fields", reason, differences: marked, notes, ...kept(loose) };
  }
  const { loose: inFindings = [], ...result } = await weigh(task, comparison, judge);
  return { ...result, differences, notes: [...notes, ...(result.notes ?? [])], ...kept([...loose, ...inFindings]) };
}

function kept(values: LooseValue[]): Pick<Score, "loose"> {
  const loose = [...groupBy(values, ({ field }) => field).values()].flatMap((own) => own.slice(0, MOST_LOOSE));
  return loose.length > 0 ? { loose } : {};
}

/** Scores the findings and then the free text of an answer whose other fields all match. */
async function weigh(task: string, { lists, freeText }: FieldsCompared, judge: TextJudge | undefined): Promise<Result> {
  const open = lists.find(needsPairing);
  if (open && !judge) return noJudge("findings differ", open.place.path);
  const paired = judge && lists.some(mayPair) ? await pairFindings(task, lists, judge) : undefined;
  const judgement = paired && judge && { judgement: judgementOf(judge, []) };
  if (paired && "problem" in paired) return { ...unusable(paired.problem), ...judgement };

  const scored = scoreFindings(lists, paired?.pairs ?? new Map());
  const details = { ...judgement, ...(lists.length > 0 && { findings: scored.findings, loose: scored.loose }) };
  if (scored.score === 0) return { ...byFindings(scored), ...details };
  if (freeText[0] && !judge) return { ...noJudge("free text differs", freeText[0].path), ...details };

  const judged = judge && freeText.length > 0 ? await judgeFreeText(task, freeText, judge) : undefined;
  if (judged && judged.outcome !== "pass") return { ...details, ...judged };
  const restsOnJudge = judged || [...(paired?.pairs.values() ?? [])].some((pairs) => pairs.length > 0);
  if (restsOnJudge && judge?.trusted && !(await judge.trusted())) {
    const reason = "the judge failed its check";
    return { ...judgement, ...judged, outcome: "unscored", cause: "judge-untrusted", reason };
  }
  return { ...details, ...judged, ...byFindings(scored) };
}

function byFindings({ score, reason }: ScoredFindings): Result {
  return score === 1 ? { outcome: "pass" } : { outcome: "fail", fault: "findings", score, reason };
}

function noJudge(what: string, path: string): Result {
  return { outcome: "unscored", cause: "no-judge", reason: `${what}${path && ` in ${path}`}, and no judge is set` };
}

/** How an answer breaks its schema, or that of a tool which it calls. */
export async function violationIn(answer: unknown, { schema, tools = [] }: Shape): Promise<string | undefined> {
  const calls = tools.length > 0 ? toolCallsOf(answer) : undefined;
  if (!calls) return schema && violationOf(schema, answer);
  for (const call of calls) {
    // A tool that does not exist is left to the comparison, which says which one was expected.
    const tool = tools.find(({ name }) => name === call.name);
    const violation = tool && schemaViolation(tool.parameters, call.arguments);
    if (violation) return `in the call of ${tool.name}, ${violation}`;
  }
  return undefined;
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "string" && value.trim() === "");
}
