import type { Judge, JudgeContext, JudgeResult } from "vitest-evals";
import { z } from "zod";
import { errorCode, errorMessage } from "../data/errors.js";
import { canonicalJson, isRecord, type JsonSchema, sha256 } from "../data/json.js";
import { checkOptions } from "../data/shape.js";
import type { Receipt } from "../model/receipt.js";
import { type DriftOptions, driftNote } from "../scoring/drift.js";
import { checkFieldPaths } from "../scoring/fields/check-field-paths.js";
import { type Fields, field } from "../scoring/fields/field.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import { scoreAnswer } from "../scoring/score-answer.js";
import { credentialsIn } from "../secrets/credentials.js";
import { redactedLike } from "../secrets/secrets.js";
import { bareScore, type Said } from "../study/judged-trial.js";
import { askJudge, judgeFor } from "../study/judges.js";
import type { Reference } from "../study/work.js";
import { type JudgeOptions, judgeAccess } from "./judge-access.js";
import { judgeResult } from "./judge-result.js";
import { secretsOf } from "./secret-keeper.js";
import { contextOf, type Substitution, substitutionOf } from "./substitution-run.js";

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
export interface ReferenceJudgeOptions extends JudgeOptions {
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
  const access = judgeAccess(options);

  async function score(context: ScorerContext, receipts: Receipt[]): Promise<Said> {
    const { substitution, ...held } = heldAgainst(context);
    const { output: answer, run, signal } = context;
    const schema = options.schema ?? held.schema;
    const unjudged = substitution?.trial;
    if (unjudged && unjudged.outcome !== "pass" && unjudged.cause !== "unchecked-files") {
      return { ...bareScore(unjudged.outcome, unjudged.reason), cause: unjudged.cause, code: unjudged.code };
    }
    if (!substitution?.inStudy) checkFieldPaths(fields, [{ ...held, schema }, { reference: answer }]);
    // No verdict on the summary could make unchecked files pass, so none is bought.
    const isJudged =
      asksJudge && unjudged?.outcome !== "unscored" && hasFreeText(held.reference, { ...held, schema, fields });
    const judges = isJudged ? access.judges(context) : [];
    const model = substitution?.isControl || substitution?.inStudy ? undefined : run.usage.model;
    const judge = judges.length > 0 ? judgeFor(judges, model ? [model] : [], families) : undefined;
    const secrets = substitution ? [] : [...secretsOf(run), ...credentialsIn(context.input)];
    const reference = substitution ? redactedLike(held.reference, answer) : held.reference;
    const scored = {
      ...held,
      reference,
      answer: substitution ? redactedLike(answer, reference) : answer,
      schema,
      fields,
      secrets,
    };
    if (!substitution) {
      const asking = access.askAbout(judge, sha256(canonicalJson([held.task, reference, answer])), { signal, secrets });
      const textJudge = judge && asking.ask && { model: judge.model, rubric, ask: asking.ask };
      return scoreAnswer({ ...scored, judge: textJudge }).finally(() => receipts.push(...asking.receipts));
    }
    const { sample, occurrence, trial } = substitution;
    // Identical answers to a case are judged once.
    const asker = {
      scope: { sample, trial: trial.trial, sharedWith: 1 },
      occurrence,
      signal,
      onReceipt: (receipt: Receipt) => receipts.push(receipt),
    };
    const textJudge = judge && {
      model: judge.model,
      rubric,
      ask: askJudge(access.context(contextOf(run)), judge, asker),
    };
    const said: Said = await scoreAnswer({ ...scored, judge: textJudge }).catch((error) => ({
      ...bareScore("error", errorMessage(error)),
      code: errorCode(error),
    }));
    return trial.outcome === "unscored" && said.outcome !== "fail"
      ? { ...said, outcome: "unscored", reason: trial.reason, cause: trial.cause }
      : said;
  }

  return {
    name,
    async assess(context): Promise<JudgeResult> {
      const receipts: Receipt[] = [];
      const said = await score(context, receipts);
      const deferred = !asksJudge && said.cause === "no-judge";
      const where = substitutionOf(context.run)?.baseline;
      const cause = deferred ? "free text differs, and only comparable() scores that" : said.reason;
      return judgeResult(
        { ...said, reason: cause && where ? `${cause}, in ${where}` : cause },
        { score: said, deferred, receipts },
      );
    },
  };
}

function heldAgainst({
  run,
  input,
  expected,
  output,
}: ScorerContext): Omit<Reference, "reference"> & { reference: unknown; substitution?: Substitution } {
  const substitution = substitutionOf(run);
  const isOwnAnswer = output === run.output || canonicalJson(output) === canonicalJson(run.output);
  if (substitution && expected === undefined && isOwnAnswer) {
    const { task, schema, tools } = substitution;
    return { task, schema, tools, reference: run.artifacts?.reference, substitution };
  }
  const { expected: inInput, ...asked } = isRecord(input) ? input : {};
  const reference = [expected, inInput, isOwnAnswer ? run.artifacts?.reference : undefined].find(
    (one) => one !== undefined,
  );
  if (reference === undefined) {
    throw new Error(
      "There is no reference to score against. Give the scorer a whole run of substitutionHarness, or pass { expected }.",
    );
  }
  return { task: substitution?.task ?? (isRecord(input) ? JSON.stringify(asked) : String(input ?? "")), reference };
}

function checked<T>(where: string, keys: string[], options: T): T {
  checkOptions(where, z.strictObject(Object.fromEntries(keys.map((key) => [key, z.unknown().optional()]))), options);
  return options;
}
