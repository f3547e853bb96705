import { z } from "zod";
import type { Json } from "../data/json.js";
import type { Report } from "./report.js";

const text = z.string();
const texts = z.array(text);
const figure = z.number();
const whole = z.int().nonnegative();
const known = figure.nullable();
const json = z.custom<Json>((value) => value !== undefined, "Expected a value");

const scored = z.enum(["pass", "fail", "unscored", "error"]);
const outcome = z.enum([...scored.options, "skipped"]);
const tally = z.object({ pass: whole, fail: whole, error: whole, unscored: whole, skipped: whole });
const price = z.object({ cost: known, tokens: known, latencyMs: known });
const change = z.object({ baseline: known, candidate: known });
const interval = z.object({ rate: figure, low: figure, high: figure }).nullable();
const passHatK = z.object({ k: whole, value: figure }).nullable();

const cases = z.array(
  z.object({ id: text, baseline: text, label: text, input: text, task: text, reference: json, recorded: price }),
);

const difference = z.object({
  path: text,
  field: text,
  kind: z.enum(["changed", "missing", "extra"]),
  reference: json.optional(),
  answer: json.optional(),
});

const vote = z.object({
  round: whole,
  order: z.enum(["reference-first", "answer-first"]),
  worse: z.enum(["answer", "reference", "neither"]).nullable(),
  reason: text,
});

const results = z.array(
  z.object({
    case: text,
    trial: whole,
    outcome,
    reason: text.optional(),
    differences: z.array(difference),
    notes: texts,
    judgement: z.object({ model: text, rubric: text, votes: z.array(vote) }).optional(),
    answer: json.optional(),
    diff: text.optional(),
    price: price.optional(),
  }),
);

const controls = z.array(z.object({ judge: text.nullable(), results }));

const finding = z.object({
  verdict: z.enum(["comparable", "not-comparable", "inconclusive"]),
  trials: tally,
  stopped: z.boolean(),
  control: tally.nullable(),
  uncontrolled: z.boolean(),
  passRate: interval,
  passHatK,
  explanation: texts,
  cost: change.extend({ delta: known, crossHarness: z.boolean() }),
  tokens: change,
  latencyMs: change,
  results,
});

const step = z.object({
  step: text,
  models: texts,
  cases,
  available: whole,
  trialsPerCase: whole,
  untestable: z.array(z.object({ baseline: text, label: text, reason: text })),
  candidates: z.array(finding.extend({ model: text })),
  controls,
});

const workflow = finding.extend({
  swaps: z.record(text, text),
  script: text.optional(),
  changedSteps: texts.optional(),
  liveSteps: texts,
  cases,
  controls,
});

const purchases = z.object({
  usd: z.object({ candidates: figure, judge: figure, control: figure }),
  calls: figure,
  unpriced: figure,
});

const suite = z.object({
  name: text,
  file: text,
  baselines: whole,
  margin: figure,
  gate: z.object({ on: z.boolean(), reason: text }),
  dryRun: z.boolean(),
  estimate: purchases.extend({ budget: z.object({ usd: figure, calls: figure }) }).nullable(),
  judges: z.array(z.object({ model: text, rubric: text, pairs: whole, disagreed: whole })),
  steps: z.array(step),
  workflow: workflow.nullable(),
  attempts: z.array(workflow),
  advice: text,
  notes: texts,
  spend: purchases.extend({ reused: whole, oldestDays: known }),
});

const agentResult = z.object({
  trial: whole,
  outcome,
  expectations: z.array(z.object({ name: text, outcome: scored, detail: text })),
  error: text.optional(),
  finalText: text.optional(),
  toolCalls: z.array(z.object({ name: text, args: json.optional() })),
  transcript: json.optional(),
  tokens: figure.optional(),
  latencyMs: figure.optional(),
});

const agent = z.object({
  agent: text,
  trials: tally,
  accuracy: interval,
  passHatK,
  latencyMs: z.object({ mean: figure, p50: figure, p95: figure }).nullable(),
  tokens: z.object({ total: figure, mean: figure, runs: whole }).nullable(),
  cases: z.array(
    z.object({
      case: text,
      trials: tally,
      failed: z.array(z.object({ name: text, trials: whole, detail: text })),
      results: z.array(agentResult),
    }),
  ),
});

/** Format 1 of `report.json`. */
export const reportSchema: z.ZodType<Report> = z.object({
  format: z.literal(1),
  complete: z.boolean(),
  problems: texts,
  suites: z.array(suite),
  agentSuites: z.array(
    z.object({
      name: text,
      file: text,
      gated: z.boolean(),
      cases: z.array(z.object({ name: text, instruction: text })),
      agents: z.array(agent),
    }),
  ),
});
