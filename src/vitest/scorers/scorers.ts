import type { Judge, JudgeContext, JudgeResult } from "vitest-evals";
import * as z from "zod";
import { errorCode, errorMessage } from "../../data/errors.js";
import { canonicalJson, isRecord, sha256 } from "../../data/json.js";
import type { SchemaOption } from "../../data/json-schema.js";
import { checkOptions } from "../../data/shape.js";
import type { Receipt } from "../../model/money/receipt.js";
import { type DriftOptions, driftNote } from "../../scoring/drift.js";
import { checkFieldPaths } from "../../scoring/fields/check-field-paths.js";
import { type Fields, field } from "../../scoring/fields/field.js";
import { hasFreeText, mayNeedJudge } from "../../scoring/fields/has-free-text.js";
import type { JudgeCheck } from "../../scoring/judge/check-judge.js";
import { type Loosening, toFields } from "../../scoring/loosening/loosening.js";
import { scoreAnswer } from "../../scoring/score-answer.js";
import { credentialsIn } from "../../secrets/credentials.js";
import { redactedLike } from "../../secrets/secrets.js";
import { bareScore, type Said } from "../../study/trials/combine-scores.js";
import { judgeChecks } from "../../study/trials/judge-checks.js";
import { askJudge, judgeIfAny } from "../../study/trials/judges.js";
import type { Reference } from "../../study/trials/work.js";
import { pointsOf, type Trial } from "../../verdict/trial.js";
import { secretsOf } from "../harnesses/secret-keeper.js";
import { contextOf, type Substitution, substitutionOf } from "../harnesses/substitution-run.js";
import { type JudgeOptions, judgeAccess } from "./judge-access.js";
import { judgeResult } from "./judge-result.js";
import { looseningByHand } from "./loosening-by-hand.js";

/** What a scorer is given. The reference is the harness's own, unless the assertion or the input has `expected`. */
// biome-ignore lint/suspicious/noExplicitAny: vitest-evals accepts a judge for any harness only with these.
export type ScorerContext = JudgeContext<any, any, any> & {
  expected?: unknown;
  signal?: AbortSignal;
  /** In a study, the first cases of the step, on which its judge is checked. */
  step?: Reference[];
};

/** Options of `fieldScorer`. `Output` is the answer's type, against which paths are checked. */
export interface FieldScorerOptions<Output = unknown> {
  fields?: Fields<Output>;
  /** In JSON Schema or zod. Default: that of the recorded call. */
  schema?: SchemaOption;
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
  const { rubric, families } = options;
  const access = judgeAccess(options);
  const checkedJudge = judgeChecks();
  const shared = firstOfEqual();

  async function score(context: ScorerContext, receipts: Receipt[]): Promise<{ said: Said; loosened?: Loosening[] }> {
    const { substitution, task, reference: recorded, ...held } = heldAgainst(context);
    const { output, run, signal } = context;
    const schema = options.schema ?? shared(held.schema);
    const tools = shared(held.tools);
    const unjudged = substitution?.trial;
    const isUnchecked = unjudged?.cause === "unchecked-files";
    if (unjudged && unjudged.outcome !== "pass" && !isUnchecked) {
      return { said: { ...bareScore(unjudged.outcome, unjudged.reason), cause: unjudged.cause, code: unjudged.code } };
    }
    const reference = substitution ? redactedLike(recorded, output) : recorded;
    const sample = { reference, answer: substitution ? redactedLike(output, reference) : output, schema, tools };
    const isByHand = !substitution?.inStudy;
    if (isByHand) checkFieldPaths(options.fields, [sample, { reference: output }]);
    const loosened =
      substitution && isByHand && asksJudge ? await looseningByHand(context, sample, options.fields, receipts) : [];
    const fields = toFields(loosened, options.fields);

    // No verdict on the summary could make unchecked files pass, so none is bought.
    const judges =
      asksJudge && !isUnchecked && mayNeedJudge(reference, { schema, tools, fields }) ? access.judges(context) : [];
    const answerer = substitution?.isControl || !isByHand ? undefined : run.usage.model;
    const judge = judgeIfAny(
      judges,
      answerer ? [answerer] : [],
      families,
      hasFreeText(reference, { schema, tools, fields }),
    );
    const secrets = substitution ? [] : [...secretsOf(run), ...credentialsIn(context.input)];
    const asker = { signal, secrets, onReceipt: (receipt: Receipt) => receipts.push(receipt) };
    if (!judge) return { loosened, said: withFiles(await scoreAnswer({ task, ...sample, fields, secrets }), unjudged) };

    const suite = access.context(contextOf(run));
    // Identical answers to a case are judged once.
    const scope = substitution
      ? { sample: substitution.sample, trial: substitution.trial.trial, sharedWith: 1 }
      : { sample: "", trial: access.timesAsked(sha256(canonicalJson([task, reference, output]))) };
    const ask = askJudge(suite, judge, { ...asker, scope, occurrence: substitution?.occurrence });
    let check: JudgeCheck | null | undefined;
    const trusted = async (): Promise<boolean> => {
      const cases = context.step ?? [{ task, reference, schema, tools }];
      check = await checkedJudge(suite, judge, { cases, fields, rubric }, asker);
      return check?.trusted ?? true;
    };
    const scoring = scoreAnswer({
      task,
      ...sample,
      fields,
      secrets,
      judge: { model: judge.model, rubric, ask, trusted },
    });
    const said: Said = await (substitution
      ? scoring.catch((error) => ({ ...bareScore("error", errorMessage(error)), code: errorCode(error) }))
      : scoring);
    return { loosened, said: { ...said, judgement: said.judgement && { ...said.judgement, check } } };
  }

  return {
    name,
    async assess(context): Promise<JudgeResult> {
      const receipts: Receipt[] = [];
      const { said, loosened } = await score(context, receipts);
      const substitution = substitutionOf(context.run);
      // A study redacts what it logs.
      if (substitution?.inStudy) return { score: pointsOf(said) ?? null, metadata: { score: said, receipts } as never };
      const deferred = !asksJudge && said.cause === "no-judge";
      const cause = deferred ? "free text differs, and only comparable() scores that" : said.reason;
      const reason = cause && substitution ? `${cause}, in ${substitution.baseline}` : cause;
      return judgeResult({ ...said, reason }, { score: said, deferred, loosened, receipts });
    },
  };
}

/** Makes the function that gives one object for all equal ones. A schema is compiled once, but each call has a copy. */
function firstOfEqual(): <T>(value: T) => T {
  const seen = new Map<string, unknown>();
  return <T>(value: T): T => {
    const text = JSON.stringify(value);
    if (!seen.has(text)) seen.set(text, value);
    return seen.get(text) as T;
  };
}

/** An answer that is right does not vouch for files that nothing has checked. */
function withFiles(said: Said, unjudged: Trial | undefined): Said {
  if (unjudged?.outcome !== "unscored" || pointsOf(said) === 0) return said;
  return { ...said, outcome: "unscored", reason: unjudged.reason, cause: unjudged.cause };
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
