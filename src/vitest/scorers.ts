import type { Judge, JudgeContext, JudgeResult } from "vitest-evals";
import { z } from "zod";
import { canonicalJson, isRecord, type JsonSchema, sha256 } from "../data/json.js";
import { type DriftOptions, driftNote } from "../scoring/drift.js";
import { checkFieldPaths } from "../scoring/fields/check-field-paths.js";
import { type Fields, field } from "../scoring/fields/field.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import { scoreAnswer } from "../scoring/score-answer.js";
import { credentialsIn } from "../secrets/credentials.js";
import { judgeFor } from "../study/judges.js";
import { checkOptions } from "../study/options.js";
import { type Marked, referenceOf, scoreAttempt } from "../study/score-attempt.js";
import { judgeResult } from "./attempt-run.js";
import { type JudgeAccess, judgeDesk } from "./judge-desk.js";
import { secretsOf } from "./secret-keeper.js";
import { attemptBehind } from "./substitution-harness.js";

/** What a scorer is given. The reference is the harness's own, unless the assertion or the input has `expected`. */
// biome-ignore lint/suspicious/noExplicitAny: vitest-evals accepts a judge for any harness only with these.
export type ScorerContext = JudgeContext<any, any, any> & { expected?: unknown; signal?: AbortSignal };

/** Options of `fieldScorer`. `Output` is the answer's type, against which paths are checked. */
export interface FieldScorerOptions<Output = unknown> {
  fields?: Fields<Output>;
  /** Default: that of the recorded call. */
  schema?: JsonSchema;
}

/** Options of `referenceJudge`. */
export interface ReferenceJudgeOptions extends JudgeAccess {
  /** Added to the built-in rubric. */
  rubric?: string;
  /** The maker of each model that is not known by name. */
  families?: Record<string, string>;
}

/** Options of `comparable`. */
export type ComparableOptions<Output = unknown> = FieldScorerOptions<Output> & ReferenceJudgeOptions;

const FIELD_KEYS = ["fields", "schema"];
const JUDGE_KEYS = ["judge", "judgeHarness", "runner", "answers", "prices", "budget", "rubric", "families"];

/** Scores an answer by its schema, then its fields, then, for the free text that is left, a judge. */
export function comparable<Output = unknown>(options: ComparableOptions<Output> = {}): Judge<ScorerContext> {
  return scorer(
    "comparable",
    checked("comparable", [...FIELD_KEYS, ...JUDGE_KEYS], options as ComparableOptions),
    true,
  );
}

/** Scores an answer by its schema and fields alone. Free text that differs has no score. */
export function fieldScorer<Output = unknown>(options: FieldScorerOptions<Output> = {}): Judge<ScorerContext> {
  return scorer("fieldScorer", checked("fieldScorer", FIELD_KEYS, options as FieldScorerOptions), false);
}

/** Has a judge weigh the whole answer against the reference, blind and in both orders. */
export function referenceJudge(options: ReferenceJudgeOptions = {}): Judge<ScorerContext> {
  return scorer(
    "referenceJudge",
    { ...checked("referenceJudge", JUDGE_KEYS, options), fields: { "": field.text() } },
    true,
  );
}

/** Adds a note where an answer's embedding is far from the reference's. It always scores 1: drift proves nothing. */
export function driftTripwire(options: DriftOptions): Judge<ScorerContext> {
  if (typeof options?.embed !== "function")
    throw new Error("driftTripwire takes { embed }: a function from a text to its embedding.");
  return {
    name: "driftTripwire",
    async assess(context) {
      const note = (await driftNote(options, heldAgainst(context).reference, context.output)) ?? "";
      return { score: 1, metadata: { rationale: note, note } };
    },
  };
}

function scorer(name: string, options: ComparableOptions, asksJudge: boolean): Judge<ScorerContext> {
  const { fields, rubric, families } = options;
  const desk = judgeDesk(options);

  async function mark(context: ScorerContext): Promise<Marked> {
    const { task, reference, schema: own, behind } = heldAgainst(context);
    const schema = options.schema ?? own;
    const { output: answer, run, signal } = context;
    checkFieldPaths(fields, [{ reference, schema }, { reference: answer }]);
    const judges = asksJudge && hasFreeText(reference, { schema, fields }) ? desk.judges(context) : [];
    const model = behind?.attempt.assignment.role === "control" ? undefined : run.usage.model;
    const judge = judges.length > 0 ? judgeFor(judges, model ? [model] : [], families) : undefined;
    if (behind) return scoreAttempt(desk.lab(behind.lab), behind.attempt, { fields, schema, judge, rubric }, signal);
    const secrets = [...secretsOf(run), ...credentialsIn(context.input)];
    const { ask, receipts } = desk.hear(judge, sha256(canonicalJson([task, reference, answer])), { signal, secrets });
    return {
      ...(await scoreAnswer({
        task,
        reference,
        answer,
        secrets,
        schema,
        fields,
        judge: judge && ask && { model: judge.model, rubric, ask },
      })),
      receipts,
    };
  }

  return {
    name,
    async assess(context): Promise<JudgeResult> {
      const { receipts, code: _, ...score } = await mark(context);
      const deferred = !asksJudge && score.outcome === "unscored";
      const where = attemptBehind(context.run)?.attempt.assignment.source.name;
      const cause = deferred ? score.reason?.replace("no judge is set", "only comparable() scores that") : score.reason;
      const reason = cause && where ? `${cause}, in ${where}` : cause;
      return judgeResult({ outcome: score.outcome, reason }, { score, deferred, receipts });
    },
  };
}

function heldAgainst({ run, input, expected, output }: ScorerContext): {
  task: string;
  reference: unknown;
  schema?: JsonSchema;
  behind?: ReturnType<typeof attemptBehind>;
} {
  const behind = attemptBehind(run);
  const isOwnAnswer = canonicalJson(output) === canonicalJson(run.output);
  if (behind && expected === undefined && isOwnAnswer) return { ...referenceOf(behind.attempt.assignment), behind };
  const { expected: inInput, ...asked } = isRecord(input) ? input : {};
  const reference = [expected, inInput, isOwnAnswer ? run.artifacts?.reference : undefined].find(
    (one) => one !== undefined,
  );
  if (reference === undefined) {
    throw new Error(
      "There is no reference to score against. Give the scorer a whole run of substitutionHarness, or pass { expected }.",
    );
  }
  const task = behind
    ? referenceOf(behind.attempt.assignment).task
    : isRecord(input)
      ? JSON.stringify(asked)
      : String(input ?? "");
  return { task, reference };
}

function checked<T>(where: string, keys: string[], options: T): T {
  checkOptions(where, z.strictObject(Object.fromEntries(keys.map((key) => [key, z.unknown().optional()]))), options);
  return options;
}
