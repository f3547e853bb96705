import { isAbsolute, normalize } from "node:path";
import * as z from "zod";
import { appShape } from "../apps/app.js";
import type { Json } from "../data/json.js";
import { isRecord, sha256 } from "../data/json.js";
import { checkOptions } from "../data/shape.js";
import type { Candidate } from "../replay/candidate.js";
import type { Expected } from "../rulings/known-answer.js";
import type { DriftOptions } from "../scoring/drift.js";
import type { Fields } from "../scoring/fields/field.js";
import { requestsShape, type SuppliedRequests } from "../traces/supplied.js";
import type { ChangedFiles } from "../workspace/changed-files.js";
import type { ContextOptions } from "./context.js";

/** A model spec, or a model with the settings of its harness or added instructions. Those alone try the recorded model. */
export type CandidateOption = string | (Candidate & ({ model: string } | { instructions: string }));

/** A recorded call made into an input whose answer is known, such as a change that a reviewer must reject. */
export interface Challenge {
  /** The baseline, by name or path, and the label of the call to start from. Default: the step's first call. */
  baseline?: string;
  label?: string;
  /** Another prompt, or a function from the recorded one to it. */
  prompt?: string | ((recorded: string) => string);
  files?: ChangedFiles;
  /** The fields that the answer must have. */
  expect: Json;
}

/** What a suite tries, and how it decides. `Judge` is how a judge model may be given, and `OwnJudge` a scorer. */
export interface SuiteOptions<Judge, OwnJudge = unknown> extends ContextOptions {
  /** Globs of baselines or recordings, from the project's root. */
  baselines: string | string[];
  /** Each is tried on each step. */
  candidates?: CandidateOption[];
  /** Where a cheaper candidate fails, try asking it first and the recorded model only when needed. Default `false`. */
  cascades?: boolean;
  /** Default: every step. */
  steps?: string[];
  /** Exactly this many for each input that is tried. Default: as few as the verdict needs. */
  trials?: number;
  /** The most inputs to try for a verdict. Default 300. */
  casesPerStep?: number;
  /** How far a comparable candidate's mean score may fall short of the control's. Default 0.1. */
  margin?: number;
  /** Of a list, each candidate gets the first from another maker. */
  judge?: Judge | Judge[];
  /** Any vitest-evals judges. They score the candidates and the control alike, and the worst score counts. */
  judges?: OwnJudge[];
  /** Added to the judge's rubric. */
  rubric?: string;
  /** The maker of each model that is not known by name. */
  families?: Record<string, string>;
  /** By step, and under `$result` for the workflow's result. */
  fields?: Record<string, Fields>;
  /** Known answers, by step and under `$result`. They take the place of the recorded ones, and may name only some fields. */
  expected?: Record<string, Expected>;
  /** By step, inputs that its recordings lack, such as those that a gate must stop. */
  challenges?: Record<string, Challenge[]>;
  /** By step, the tools or the schema that its traces lost. */
  requests?: SuppliedRequests;
  drift?: DriftOptions;
  /** End a study as soon as it is decided. With `false`, every input is tried. Default `true`. */
  earlyStop?: boolean;
  /** Weigh failures against the recorded model's own. Default `true`. */
  control?: boolean;
  /** Rerun the whole workflow with the cheapest comparable candidates. Default `true`. */
  confirm?: boolean;
  /** A plan to try in place of the cheapest: a model for each of some steps, or one for all. */
  plan?: string | Record<string, CandidateOption>;
  /** The path of today's script, to run against the baselines. */
  script?: string;
  /** The paths of today's nested workflows, by name. Default: the files of those names beside `script`. */
  workflows?: Record<string, string>;
  /**
   * Which verdicts pass: with `true`, `comparable` and `promising`; with `"proven"`, only `comparable`; with
   * `"regressions"`, all but `not-comparable`. Default: `true`, unless several candidates are surveyed.
   */
  gate?: boolean | "proven" | "regressions";
  /** Estimate, and call nothing. `AGENTPRISM_EVALS_DRY_RUN=1` does so for every suite. */
  dryRun?: boolean;
}

const name = z.string().min(1);
const flag = z.boolean();
const object = z.custom(isRecord, "expected an object");
const withMethod = (method: string): z.ZodType =>
  z.custom(
    (value) => isRecord(value) && typeof value[method] === "function",
    `expected an object with a method ${method}`,
  );
const candidate = z.union([
  name,
  z
    .strictObject({
      model: name,
      mode: name,
      configOptions: object,
      instructions: z.string().regex(/\S/, "it is empty"),
    })
    .partial()
    .refine(({ model, instructions }) => model ?? instructions, "give a model, or instructions"),
]);
const inFolder = (path: string): boolean => !isAbsolute(path) && !normalize(path).startsWith("..");
const challenge = z.strictObject({
  baseline: name.optional(),
  label: name.optional(),
  prompt: z.union([name, z.function()]).optional(),
  files: z
    .record(z.string(), z.union([z.string(), z.null(), z.strictObject({ replace: name, with: z.string() })]))
    .refine((files) => Object.keys(files).every(inFolder), "name files inside the workflow's folder")
    .optional(),
  expect: z.json().refine((value) => JSON.stringify(value) !== "{}", "name a field"),
});
const judge = z.union([name, withMethod("run")]);

const contextShape = {
  runner: withMethod("run"),
  engine: withMethod("run"),
  app: appShape,
  models: z.record(z.string(), name),
  prices: object,
  budget: z.strictObject({ usd: z.unknown(), calls: z.unknown() }).partial(),
  answers: name,
  workspace: z.union(
    [z.literal("empty"), z.function(), withMethod("setup")],
    'expected "empty", a function or { setup }',
  ),
  check: z.function(),
} satisfies Record<keyof ContextOptions, z.ZodType>;

const suiteShape = {
  ...contextShape,
  baselines: z.union([name, z.array(name).min(1)]),
  candidates: z.array(candidate),
  steps: z.array(name).min(1),
  trials: z.int().positive(),
  casesPerStep: z.int().positive(),
  margin: z.number().gt(0, "no number of inputs can show that there is no gap at all: set it above 0").lt(1),
  judge: z.union([judge, z.array(judge).min(1)]),
  judges: z.array(withMethod("assess")),
  rubric: name,
  families: z.record(z.string(), name),
  fields: z.record(z.string(), object),
  expected: z.record(z.string(), z.function()),
  challenges: z.record(z.string(), z.array(challenge)),
  requests: requestsShape,
  drift: withMethod("embed"),
  cascades: flag,
  earlyStop: flag,
  control: flag,
  confirm: flag,
  plan: z.union([name, z.record(z.string(), candidate).refine((plan) => Object.keys(plan).length > 0, "name a step")]),
  script: name,
  workflows: z.record(z.string(), name),
  gate: z.literal([true, false, "proven", "regressions"]),
  dryRun: flag,
} satisfies Record<keyof SuiteOptions<unknown>, z.ZodType>;

/** Throws on a misspelt option or a value that cannot be meant. `where` starts the message. */
export function checkSuiteOptions(where: string, options: SuiteOptions<unknown>): void {
  checkOptions(where, z.strictObject(suiteShape).partial().required({ baselines: true }), options);
  if (options.workflows && !options.script)
    throw new Error(`${where}: workflows is for a changed script. Set script too.`);
  if (options.app && options.script) throw new Error(`${where}: a workflow is a script or an app. Set one of them.`);
  if (options.cascades && !options.candidates?.length)
    throw new Error(`${where}: cascades are made of candidates. Set candidates too.`);
  if (!options.candidates?.length && !options.plan && !options.script && !options.app) {
    throw new Error(`${where}: there is nothing to try. Set candidates, plan, script or app.`);
  }
}

/** Like `checkSuiteOptions`, for the options of a harness. */
export function checkContextOptions(where: string, options: ContextOptions): void {
  checkOptions(where, z.strictObject(contextShape).partial(), options);
}

/** A candidate in its long form. */
export function candidateOf(option: string | Candidate): Candidate {
  return typeof option === "string" ? { model: option } : option;
}

/** A candidate's name, with its settings. */
export function candidateName({ model, mode, configOptions = {}, instructions }: Candidate): string {
  const settings = [
    ...(mode ? [mode] : []),
    ...Object.entries(configOptions).map(([key, value]) => `${key}=${value}`),
    ...(instructions ? [`instructions ${sha256(instructions).slice(0, 4)}`] : []),
  ];
  return settings.length > 0 ? `${model ?? "recorded model"} (${settings.join(", ")})` : (model ?? "");
}
