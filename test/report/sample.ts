import { foldAgentSuite } from "../../src/agents/agent-fold.js";
import { wilson } from "../../src/verdict/statistics.js";
import { tally } from "../../src/verdict/trial.js";

// Every answer and figure here is simulated.

export const HAIKU = "anthropic/claude-haiku-4-5";
export const MINI = "openai/gpt-5.4-mini";
export const JUDGE = "google/gemini-3-pro";

/** Text that acts in a terminal, in Markdown or in HTML unless it is made plain. */
export const HOSTILE =
  '</script></code></details><script>document.title="owned"</script> <img src=x onerror=alert(1)> a|b\\|c `tick` ``` @octocat #12 GH-7 ' +
  "![pic](https://example.test/p.png) www.example.test me@example.test :tada: **bold** _it_ $x$ &amp; <!-- " +
  "\u001b[31mred\u001b]0;title\u0007 \u009b2J \u202eevil\u2066 \r\n# heading\n::error::boom\n##[error]boom";

const range = (length) => Array.from({ length }, (_, index) => index);

export const casesOf = (label, reference, length = 20) =>
  range(length).map((index) => ({
    id: `ticket-${101 + index}#0`,
    baseline: `ticket-${101 + index}`,
    label,
    input: `input-${index}`,
    task: `Handle this ticket (${label}): "I was charged twice for order A-${4400 + index}. Please refund $120."`,
    reference,
    recorded: { cost: 0.031, tokens: 1240, latencyMs: 2100 },
  }));

/** `trials` results a case, passing with the reference as their answer unless `change` says otherwise. */
export const resultsOf = (cases, trials, change = (_index, _trial) => ({})) =>
  cases.flatMap((one, index) =>
    range(trials).map((trial) => ({
      case: one.id,
      trial: trial + 1,
      outcome: "pass",
      differences: [],
      notes: [],
      answer: one.reference,
      price: { cost: 0.006, tokens: 1180, latencyMs: 850 },
      ...change(index, trial + 1),
    })),
  );

export const costOf = (baseline, candidate, crossHarness = false) => ({
  baseline,
  candidate,
  delta: baseline === null || candidate === null ? null : candidate - baseline,
  crossHarness,
});

export function finding(results, changes = {}) {
  const trials = tally(results);
  return {
    verdict: "comparable",
    trials,
    stopped: false,
    control: null,
    uncontrolled: false,
    passRate: trials.pass + trials.fail > 0 ? wilson({ n: trials.pass + trials.fail, hits: trials.pass }) : null,
    passHatK: { k: 5, value: 1 },
    explanation: ["passed on all 20 inputs: holds on at least 86% of such inputs"],
    cost: costOf(0.031, 0.006),
    tokens: { baseline: 1240, candidate: 1180 },
    latencyMs: { baseline: 2100, candidate: 850 },
    results,
    ...changes,
  };
}

export const stepOf = (step, cases, candidates, changes = {}) => ({
  step,
  models: ["anthropic/claude-opus-4-8"],
  cases,
  available: cases.length,
  trialsPerCase: 5,
  untestable: [],
  candidates,
  controls: [],
  ...changes,
});

function classify() {
  const cases = casesOf("classify", { category: "billing", urgent: true });
  return stepOf("classify", cases, [
    { model: HAIKU, ...finding(resultsOf(cases, 5)) },
    { model: MINI, ...finding(resultsOf(cases, 5), { cost: costOf(0.031, 0.011) }) },
  ]);
}

function extract() {
  const reference = { order: "A-4400", refund: { amount: 120, currency: "USD" } };
  const cases = casesOf("extract", reference);
  const wrong = {
    outcome: "fail",
    reason: "refund.amount: 120 → 12",
    answer: { refund: { currency: "USD", amount: 12 }, order: "A-4400" },
    differences: [{ path: "refund.amount", field: "refund.amount", kind: "changed", reference: 120, answer: 12 }],
  };
  const skipped = { outcome: "skipped", answer: undefined, price: undefined };
  const control = resultsOf(cases, 1);
  const stopped = finding(
    resultsOf(cases, 5, (index, trial) => (trial > 1 ? skipped : index < 9 ? wrong : {})),
    {
      verdict: "not-comparable",
      stopped: true,
      passRate: null,
      passHatK: null,
      control: tally(control),
      explanation: ["refund.amount: 120 → 12, in ticket-101 and 8 more"],
      cost: costOf(0.024, 0.005),
    },
  );
  const unpriced = finding(resultsOf(cases, 5), { cost: costOf(0.024, null) });
  const candidates = [
    { model: HAIKU, ...stopped },
    { model: MINI, ...unpriced },
  ];
  return stepOf("extract", cases, candidates, { available: 57, controls: [{ judge: null, results: control }] });
}

function reply() {
  const cases = casesOf(
    "reply",
    "Sorry about the double charge. We have refunded $120, which should arrive in five days.",
  );
  const reason = "It leaves out the amount and when the money will arrive.";
  const votes = ["reference-first", "answer-first"].map((order) => ({ round: 1, order, worse: "answer", reason }));
  const worse = {
    outcome: "fail",
    reason: "the judge found the answer worse in both orders",
    answer: "Sorry about the extra charge. We have refunded it, which should arrive soon.",
    judgement: { model: JUDGE, rubric: "v1", votes },
    notes: ["The answer is 0.9 times as long as the reference."],
    diff: "diff --git a/reply.txt b/reply.txt\n--- a/reply.txt\n+++ b/reply.txt\n@@ -1,2 +1,2 @@\n Dear customer,\n-TODO\n+We have refunded it.\n",
  };
  const failing = (many) => resultsOf(cases, 5, (index, trial) => (index * 5 + trial <= many ? worse : {}));
  const close = finding(failing(9), {
    verdict: "inconclusive",
    control: tally(failing(4)),
    passHatK: { k: 5, value: 0.9 },
    explanation: ["too close to call: set trials to 15"],
    cost: costOf(0.045, 0.009),
  });
  const bad = finding(failing(32), {
    verdict: "not-comparable",
    control: tally(failing(4)),
    passHatK: { k: 5, value: 0.65 },
    explanation: ["the judge found 32 answers worse, in ticket-101 and 6 more"],
    cost: costOf(0.045, 0.016),
  });
  const candidates = [
    { model: HAIKU, ...bad },
    { model: MINI, ...close },
  ];
  return stepOf("reply", cases, candidates, {
    controls: [{ judge: JUDGE, results: failing(4) }],
    untestable: [
      { baseline: "ticket-140", label: "reply", reason: "it used tools. Name a coding agent as candidate." },
    ],
  });
}

export function planOf(changes = {}) {
  const cases = casesOf("triage", { category: "billing", refund: 120 });
  const whole = finding(resultsOf(cases, 2), {
    cost: costOf(0.1, 0.075),
    passHatK: { k: 2, value: 1 },
    tokens: { baseline: 3900, candidate: 3840 },
    latencyMs: { baseline: 6400, candidate: 5150 },
  });
  return { ...whole, swaps: { classify: HAIKU }, liveSteps: ["classify"], cases, controls: [], ...changes };
}

export const suiteOf = (changes = {}) => ({
  name: "triage",
  file: "evals/triage.eval.ts",
  baselines: 20,
  margin: 0.1,
  gate: { on: false, reason: "several candidates: a survey" },
  dryRun: false,
  estimate: {
    usd: { candidates: 2, judge: 1.5, control: 1 },
    calls: 900,
    unpriced: 0,
    budget: { usd: 5, calls: 2000 },
  },
  judges: [{ model: JUDGE, rubric: "v1", pairs: 300, disagreed: 12 }],
  steps: [classify(), extract(), reply()],
  workflow: planOf(),
  attempts: [],
  advice: "Move classify to claude-haiku-4-5: $0.100 → $0.075 a run (−25%). Whole workflow: comparable.",
  notes: [],
  spend: { usd: { candidates: 1.31, judge: 0.98, control: 0.81 }, calls: 640, unpriced: 0, reused: 64, oldestDays: 3 },
  ...changes,
});

export const agentTrial = (changes = {}) => ({
  agent: "careful",
  case: "adds",
  instruction: "What is 17 + 25? Use the calculator.",
  trial: 1,
  outcome: "pass",
  expectations: [{ name: 'calledTool("calculator")', outcome: "pass", detail: "" }],
  finalText: "It is 42.",
  toolCalls: [{ name: "calculator", args: { a: 17, b: 25 } }],
  ...changes,
});

export function agentSuiteOf() {
  const transcript = [
    { role: "user", content: "What is 17 + 25? Use the calculator." },
    { role: "assistant", content: "I would rather search.", tool: "search" },
  ];
  const miss = {
    outcome: "fail",
    expectations: [{ name: 'calledTool("calculator")', outcome: "fail", detail: 'it called search({"q":"17+25"})' }],
    toolCalls: [{ name: "search", args: { q: "17+25" } }],
  };
  const trials = ["hasty", "careful"].flatMap((agent) =>
    ["adds", "multiplies", "divides", "rounds"].flatMap((name, index) =>
      [1, 2, 3].map((trial) =>
        agentTrial({
          agent,
          case: name,
          trial,
          transcript,
          ...(agent === "careful" ? { latencyMs: 1800 + 200 * index, tokens: 420 } : { latencyMs: 300 + 50 * index }),
          ...(agent === "hasty" && trial <= index && miss),
        }),
      ),
    ),
  );
  return foldAgentSuite({ name: "arithmetic", file: "evals/arithmetic.eval.ts", gated: false, trials });
}

export const reportOf = (changes = {}) => ({
  format: 2,
  complete: true,
  problems: [],
  suites: [suiteOf()],
  agentSuites: [],
  ...changes,
});

/** A report of one step on one candidate, with `changes` to its finding. */
export function oneFinding(changes = {}, step = "classify", suite = {}) {
  const cases = casesOf(step, "billing");
  const candidates = [{ model: HAIKU, ...finding(resultsOf(cases, 5)), ...changes }];
  return reportOf({
    suites: [suiteOf({ steps: [stepOf(step, cases, candidates)], workflow: null, advice: "", ...suite })],
  });
}

/** A report with `text` in every place that holds a model's or a user's words. */
export function reportSaying(text) {
  const cases = [{ ...casesOf(text, { [text]: text }, 1)[0], id: text, baseline: text, task: text }];
  const results = resultsOf(cases, 1, () => ({
    outcome: "fail",
    reason: text,
    answer: text,
    diff: text,
    notes: [text],
    differences: [{ path: text, field: text, kind: "changed", reference: text, answer: text }],
    judgement: {
      model: text,
      rubric: text,
      votes: [{ round: 1, order: "answer-first", worse: "answer", reason: text }],
    },
  }));
  const failed = finding(results, { explanation: [text] });
  const controls = [{ judge: text, results }];
  const untestable = [{ baseline: text, label: text, reason: text }];
  const suite = suiteOf({
    name: text,
    file: text,
    gate: { on: true, reason: text },
    judges: [{ model: text, rubric: text, pairs: 1, disagreed: 0 }],
    steps: [stepOf(text, cases, [{ model: text, ...failed }], { models: [text], untestable, controls })],
    workflow: { ...failed, swaps: { [text]: text }, script: text, liveSteps: [text], cases, controls },
    advice: text,
    plan: { swaps: [{ step: text, model: text, how: text }], cost: failed.cost, paybackRuns: 1 },
    notes: [text],
  });
  const trial = agentTrial({
    agent: text,
    case: text,
    instruction: text,
    outcome: "fail",
    expectations: [{ name: text, outcome: "fail", detail: text }],
    error: text,
    finalText: text,
    toolCalls: [{ name: text, args: text }],
    transcript: [{ role: text, content: text }, text],
  });
  return reportOf({
    problems: [text],
    suites: [suite, { ...suite, dryRun: true, workflow: null }],
    agentSuites: [foldAgentSuite({ name: text, file: text, gated: true, trials: [trial] })],
  });
}

/** One step on one candidate, with five trials of each of `cases` cases, of which one in three fails. */
export function largeReport(cases) {
  const all = casesOf("reply", { text: "We have refunded $120 to your card. ".repeat(8) }, cases);
  const wrong = (index, trial) => ({
    outcome: "fail",
    reason: `wrong ${index}`,
    answer: { text: `Answer ${index}.${trial}` },
  });
  const results = resultsOf(all, 5, (index, trial) => (index % 3 === 0 ? wrong(index, trial) : {}));
  return reportOf({
    suites: [suiteOf({ steps: [stepOf("reply", all, [{ model: HAIKU, ...finding(results) }])], workflow: null })],
  });
}
