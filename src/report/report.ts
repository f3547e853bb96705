import * as z from "zod";
import { agentSuiteReportSchema } from "../agents/agent-report.js";
import { policySchema } from "../cascade/policy.js";
import { jsonShape } from "../data/shape.js";
import { looseningSchema } from "../scoring/loosening/loosening.js";
import { judgementSchema } from "../scoring/score.js";
import { assessmentSchema } from "../verdict/assess.js";
import { triedSchema } from "../verdict/cascades/search.js";
import { costSchema } from "../verdict/cost.js";
import { causeSchema } from "../verdict/decision.js";
import { failureGroupSchema } from "../verdict/failure-groups.js";
import { gateSchema } from "../verdict/gate.js";
import { purchasesSchema } from "../verdict/purchases.js";
import { priceSchema, trialSchema } from "../verdict/trial.js";

const text = z.string();
const texts = z.array(text);
const figure = z.number();
const count = z.int().nonnegative();

const caseSchema = z.object({
  id: text,
  /** The baseline's name: its file's, without the extension. */
  baseline: text,
  /** Its file, from the project's root. */
  file: text.optional(),
  label: text,
  /** A digest of the request. Cases that share it are one input. */
  input: text,
  /** The prompt, or a run's arguments. Like the reference, it is an excerpt if it is long. */
  task: text,
  /** For a request with a history, its turns. `task` is then empty. */
  conversation: z.array(jsonShape).optional(),
  reference: jsonShape,
  recorded: priceSchema,
});

/** The control's trials, as one judge scored them. */
const controlSchema = z.object({ judge: text.nullable(), results: z.array(trialSchema) });

const findingSchema = assessmentSchema.extend({
  /** All that there is to say of the verdict: what it proves or its cause, then what failed, then notes. */
  explanation: texts,
  /** Where its failures cluster. */
  failureGroups: z.array(failureGroupSchema).optional(),
  /** The two sentences, at most, that the short report prints. */
  why: texts.optional(),
  /** The mean score of the trials in `control`. */
  controlScore: figure.optional(),
  /** Only in format 2: the sentence that names a safe entry of `fields` under which the verdict would change. */
  override: text.optional(),
});

/** What the candidates of one study share. */
const studyShape = {
  /** Those that were tried. */ cases: z.array(caseSchema),
  controls: z.array(controlSchema),
  /** Where the recorded model varies by itself, the rules that took the place of the strict ones. */
  loosened: z.array(looseningSchema).optional(),
  /** By swapped step, values that no recorded answer has, so that no trial could ask for them. */
  unseen: z.array(z.object({ step: text, values: texts, isConstant: z.boolean() })).optional(),
};

const stepSchema = z.object({
  step: text,
  /** How a plan names it: the step, with the recorded model if the step has several. */
  name: text.optional(),
  /** The models that the baselines ran it on. */
  models: texts,
  /** Recorded settings that no model is sent. */
  unsent: texts.optional(),
  /** How many distinct inputs could be tried. */
  available: count,
  /** Only in format 1, or when `trials` is set. */
  trialsPerCase: count.optional(),
  untestable: z.array(z.object({ baseline: text, label: text, reason: text })),
  candidates: z.array(
    findingSchema.extend({
      model: text,
      /** Set if it is a cascade. */
      policy: policySchema.optional(),
      /** The cascades in which it was tried first. */
      cascades: z.array(triedSchema).optional(),
    }),
  ),
  ...studyShape,
});

const workflowSchema = findingSchema.extend({
  /** From step to model. */
  swaps: z.record(text, text),
  /** The changed script's path, if that is what was tested. */
  script: text.optional(),
  /** With `script`, the steps whose requests it alters, adds or drops. */
  changedSteps: texts.optional(),
  /** The script changes no model, so it was searched for what broke. */
  guard: z.boolean().optional(),
  /** With `steps`, only a few runs were rerun whole, and `cases` and `results` hold single calls too. */
  restsOn: z.enum(["reruns", "steps"]).optional(),
  /** The share of the recorded runs that the change touches. `cost` is of one of those. */
  share: figure.optional(),
  /** The steps that made live calls. */
  liveSteps: texts,
  ...studyShape,
});

/** What was bought, failed calls included, and how many stored answers were reused. */
const spendSchema = purchasesSchema.extend({ reused: count, oldestDays: figure.nullable() });

/** The swaps that the advice puts forward. */
const planSchema = z.object({
  /** `how` says what to write, and where. `instructions` are to be added to the step's system prompt. */
  swaps: z.array(
    z.object({ step: text, model: text, instructions: text.optional(), policy: policySchema.optional(), how: text }),
  ),
  /** Of an average run, whether or not the swaps touch it. */
  cost: costSchema,
  /** After how many runs the saving equals the cost of every answer that the suite used. `null` if either is not known. */
  paybackRuns: count.nullable(),
  /** For `apply`: the calls to change, the files of today's `runs` by workflow, and the suite's option `workflows`. */
  edit: z
    .object({
      targets: z.array(
        z.object({
          step: text,
          from: text.optional(),
          model: text,
          mode: text.optional(),
          configOptions: z.record(text, jsonShape).optional(),
        }),
      ),
      runs: z.record(text, texts),
      workflows: z.record(text, text).optional(),
    })
    .optional(),
});

const suiteSchema = z.object({
  name: text,
  /** The eval file, relative to the project. */
  file: text,
  baselines: count,
  /** Set if they are all traces, so that nothing of the app was run. */
  traced: z.boolean().optional(),
  /** USD of an average recorded run. */
  runCost: figure.nullable().optional(),
  /** The day whose list prices `cost` is at. */
  pricedOn: text.optional(),
  margin: figure,
  gate: gateSchema,
  /** Nothing was called: the steps have no candidates' trials, and `estimate` is the news. */
  dryRun: z.boolean(),
  /** The most that the suite can buy, with the least, what it buys if no answer fails, and the budget. */
  estimate: purchasesSchema
    .extend({
      least: purchasesSchema.optional(),
      faultless: purchasesSchema.optional(),
      /** The figure to plan with, and the range that is likely to hold what it buys. */
      likely: purchasesSchema.optional(),
      range: z.object({ low: purchasesSchema, high: purchasesSchema }).optional(),
      budget: z.object({ usd: figure, calls: figure }),
    })
    .nullable(),
  /** Each judge that was asked, with how many of its pairs of orders there were and disagreed, and its worst check. */
  judges: z.array(
    z.object({
      model: text,
      rubric: text,
      pairs: count,
      disagreed: count,
      check: judgementSchema.shape.check,
      /** How many of the answers that it scored a person has ruled on, and how often they agreed. */
      person: z.object({ ruled: count, agreed: count }).optional(),
    }),
  ),
  steps: z.array(stepSchema),
  /** The plan on offer, or the first one tried; `null` when the workflow was not rerun. */
  workflow: workflowSchema.nullable(),
  /** Other plans that were tried on the way to it. */
  attempts: z.array(workflowSchema),
  /** Why the cheapest plan could not be tried on the whole workflow, if it was due to be. */
  unconfirmed: causeSchema.optional(),
  /** The answer in a sentence or two: what to move, what it saves, whether the outcome holds. */
  advice: text,
  plan: planSchema.optional(),
  notes: texts,
  spend: spendSchema.extend({
    /** `usd` is `null` for no limit. It is `shared` with the other suites that have none of their own. */
    budget: z.object({ usd: figure.nullable(), shared: z.boolean() }).optional(),
  }),
});

/** `report.json`, in every format so far. Each format only adds keys and values to the one before. */
export const reportSchema = z.object({
  format: z.literal([1, 2, 3]),
  /** False when trials, files or shards are missing, or the run was interrupted. */
  complete: z.boolean(),
  /** Why the run fails, one line each. Empty exactly when it exits 0. */
  problems: texts,
  suites: z.array(suiteSchema),
  agentSuites: z.array(agentSuiteReportSchema),
  /** Of the whole run. An answer that several suites used counts once. */
  spend: spendSchema.optional(),
});

/** Everything that one run of the evals found. Every rendering is made from this alone. */
export type Report = z.infer<typeof reportSchema>;
/** One `describeSubstitution`, or one suite put together by hand. */
export type SuiteReport = z.infer<typeof suiteSchema>;
/** One step, as recorded on one model, on every candidate. */
export type StepReport = z.infer<typeof stepSchema>;
/** The whole workflow, rerun with some steps swapped or with a changed script, and scored on its result. */
export type WorkflowReport = z.infer<typeof workflowSchema>;
/** A verdict with its figures, explained. */
export type Finding = z.infer<typeof findingSchema>;
export type Plan = z.infer<typeof planSchema>;
export type CandidateReport = StepReport["candidates"][number];
export type CaseReport = z.infer<typeof caseSchema>;
export type ControlReport = z.infer<typeof controlSchema>;
export type Spend = z.infer<typeof spendSchema>;
