import type { Judge, JudgeContext, JudgeResult } from "vitest-evals";
import * as z from "zod";
import { canonicalJson, isRecord, sha256 } from "../../data/json.js";
import type { SchemaOption } from "../../data/json-schema.js";
import { checkOptions } from "../../data/shape.js";
import type { Receipt } from "../../model/money/receipt.js";
import { type DriftOptions, driftNote } from "../../scoring/drift.js";
import { checkFieldPaths } from "../../scoring/fields/check-field-paths.js";
import { type Fields, field } from "../../scoring/fields/field.js";
import { hasFreeText, mayNeedJudge } from "../../scoring/fields/has-free-text.js";
import { toFields } from "../../scoring/loosening/loosening.js";
import { credentialsIn } from "../../secrets/credentials.js";
import { redactedLike } from "../../secrets/secrets.js";
import { judgeIfAny, judgeScopeOf } from "../../study/trials/judges.js";
import { type JudgeAtHand, referenceScorer } from "../../study/trials/reference-scorer.js";
import { type Compare, ruledScore } from "../../study/trials/ruled-score.js";
import type { Reference } from "../../study/trials/work.js";
import { publishable } from "../harnesses/harness-run.js";
import { RunHandle } from "../harnesses/run-handle.js";
import { secretsOf } from "../harnesses/secret-keeper.js";
import { type Substitution, substitutionOf } from "../harnesses/substitution-run.js";
import { type JudgeOptions, judgeAccess } from "./judge-access.js";
import { judgeResult } from "./judge-result.js";
import { looseningByHand } from "./loosening-by-hand.js";

/** What a scorer is given. The reference is the harness's own, unless the assertion or the input has `expected`. */
// biome-ignore lint/suspicious/noExplicitAny: vitest-evals accepts a judge for any harness only with these.
export type ScorerContext = JudgeContext<any, any, any> & {
  expected?: unknown;
  signal?: AbortSignal;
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
      return { score: 1, metadata: { rationale: note, agentprismEvals: { note } } };
    },
  };
}

function scorer(name: string, options: ComparableOptions, asksJudge: boolean): Judge<ScorerContext> {
  const { rubric, families } = options;
  const access = judgeAccess(options);
  const scoreByReference = referenceScorer();

  return {
    name,
    async assess(context): Promise<JudgeResult> {
      const { substitution, reference: recorded, ...asked } = heldAgainst(context);
      const { output, run, signal } = context;
      const unjudged = substitution?.trial;
      const isInStudy = substitution && !substitution.byHand;
      const reference = substitution ? redactedLike(recorded, output) : recorded;
      const answer = substitution ? redactedLike(output, reference) : output;
      const sample = { ...asked, reference, answer, schema: options.schema ?? asked.schema };
      const isScored = !unjudged || unjudged.outcome === "pass" || unjudged.cause === "unchecked-files";
      if (isScored && !isInStudy) checkFieldPaths(options.fields, [sample, { reference: output }]);
      const receipts: Receipt[] = [];
      const mayLoosen = isScored && substitution?.byHand && asksJudge;
      const loosened = mayLoosen ? await looseningByHand(context, sample, options.fields, receipts) : [];
      const secrets = substitution ? [] : [...secretsOf(run), ...credentialsIn(context.input)];
      const held = { ...sample, fields: toFields(loosened, options.fields), secrets, unjudged };

      const { trial: own } = RunHandle.of(run);
      const judgeOf = (isSettled: boolean): JudgeAtHand | undefined => {
        const judges = asksJudge && mayNeedJudge(reference, held) ? access.judges(context) : [];
        const answerer = substitution?.isControl || isInStudy ? undefined : run.usage.model;
        const judge = judgeIfAny(judges, answerer ? [answerer] : [], families, hasFreeText(reference, held));
        if (!judge) return undefined;
        const scope = substitution
          ? judgeScopeOf(substitution, substitution.trial.trial)
          : { scope: { sample: "", trial: access.timesAsked(sha256(canonicalJson([asked.task, reference, output]))) } };
        const asker = { ...scope, signal, secrets, onReceipt: (receipt: Receipt) => receipts.push(receipt) };
        const suite = access.context(own?.context);
        return { context: isSettled ? { ...suite, limit: "stored" } : suite, judge, asker, rubric };
      };
      const compare: Compare = async (isSettled) => {
        const compared = await scoreByReference(held, () => judgeOf(isSettled));
        return isSettled && compared.outcome === "error" ? scoreByReference(held, () => undefined) : compared;
      };
      const files = unjudged?.diff === undefined ? undefined : { diff: unjudged.diff };
      const score = await (own && substitution?.byHand
        ? ruledScore(own.context, { work: own.work, answer: output, files }, compare)
        : compare(false));
      // A study redacts what it logs.
      if (isInStudy) return judgeResult(score, { score, receipts });
      const deferred = !asksJudge && score.cause === "no-judge";
      const cause = deferred ? "free text differs, and only comparable() scores that" : score.reason;
      const reason = cause && substitution ? `${cause}, in ${substitution.baseline}` : cause;
      return publishable(judgeResult({ ...score, reason }, { score, deferred, loosened, receipts }));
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
