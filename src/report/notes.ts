import { groupBy } from "../data/group-by.js";
import { count, whole } from "./figures.js";
import { verdictsOf } from "./problems.js";
import type { Report, StepReport, SuiteReport } from "./report.js";
import { estimateLine, runTotal, spent } from "./spend-wording.js";
import { fieldsSource, INCOMPLETE } from "./wording.js";

const OLD_RULE =
  "Version 0.1.0 wrote this report, and took repeats of one input for separate evidence. Run the evals again before you act on it.";

const NO_GUARD =
  "This suite replays recorded requests and does not run your app, so it cannot guard a prompt: a change to the app's prompts or code leaves it as it is.";

const LOOSENED = {
  ignore: "was set aside",
  number: "may vary as much as it did",
  findings: "is scored as a list of findings",
};

/** The sentences that close a suite. Without `verbose`, only those that bear on the decision. */
export function suiteNotes(suite: SuiteReport, verbose: boolean): string[] {
  const { steps, workflow, notes, judges, gate } = suite;
  const ofSteps = steps.flatMap((step) =>
    [...(verbose || step.candidates.length === 0 ? [stepScope(step)] : []), ...untestable(step), ...unsent(step)].map(
      (line) => `${step.name ?? step.step}: ${line}`,
    ),
  );
  const limits = suite.traced ? [NO_GUARD] : [];
  if (suite.dryRun) return [...ofSteps, ...notes, ...limits, ...estimateLine(suite), "Dry run: nothing was called."];
  const overrides = [
    ...steps.flatMap(({ step, name = step, candidates }) =>
      candidates.map(({ model, override }) => override && `${name} on ${model}: ${override}`),
    ),
    workflow?.override && `Whole workflow: ${workflow.override}`,
  ];
  return [
    ...(verbose ? [] : overrides),
    ...ofSteps,
    ...steps.map((step) => openEnded(step.step, step)),
    openEnded("$result", workflow ?? {}),
    ...settingsLeftOut(suite),
    ...notes,
    ...limits,
    ...judges.filter(({ check, person }) => verbose || check || person).map((judge) => judgeLine(judge, verbose)),
    verbose && `${gateMeaning(gate)} (gate ${gate.level ?? (gate.on ? "on" : "off")}: ${gate.reason}).`,
    verbose && `This suite: ${spent(suite.spend)}.`,
  ].filter((line): line is string => Boolean(line));
}

/** The sentences that close a report: what its words mean, and what the run cost. */
export function runNotes(report: Report): string[] {
  return [report.format === 1 ? "" : legend(report.suites), ...runTotal(report)].filter(Boolean);
}

/** What to know before reading a report's verdicts. */
export function caveats({ format, suites }: Report): string[] {
  return format === 1 && suites.length > 0 ? [OLD_RULE] : [];
}

/** The warnings that head a page: its caveats, and that the run is incomplete. */
export function warnings(report: Report): string[] {
  return [...caveats(report), ...(report.complete ? [] : [INCOMPLETE])];
}

/** `20 of 57 inputs, recorded on claude/opus` */
export function stepScope({ cases, available, trialsPerCase, models }: StepReport): string {
  const sample = cases.length > 0 && cases.length < available ? `${whole(cases.length)} of ` : "";
  const size = `${sample}${count(available, "input")}${trialsPerCase ? ` × ${count(trialsPerCase, "trial")}` : ""}`;
  return `${available === 0 ? "no testable case" : size}${models.length > 0 ? `, recorded on ${models.join(", ")}` : ""}`;
}

function untestable(step: StepReport): string[] {
  return [...groupBy(step.untestable, (call) => call.reason)].map(([reason, calls]) => {
    const which = `${calls.length > 1 ? "such as " : ""}${calls[0].label} in ${calls[0].baseline}`;
    return `${count(calls.length, "untestable call")} (${which}): ${reason}`;
  });
}

function unsent({ unsent: names }: StepReport): string[] {
  return names ? [`these recorded settings are sent to no model: ${names.join(", ")}.`] : [];
}

/** Each recorded setting that a candidate was not sent, since its verdict says nothing of that setting. */
function settingsLeftOut({ steps, workflow }: SuiteReport): string[] {
  const tried = [
    ...steps.flatMap(({ step, name = step, candidates }) =>
      candidates.map(({ model, results }) => ({ where: `${name} on ${model}`, results })),
    ),
    ...(workflow ? [{ where: "The whole workflow", results: workflow.results }] : []),
  ];
  const found = tried.flatMap(({ where, results }) =>
    [...new Set(results.flatMap(({ leftOut = [] }) => leftOut))].map((name) => ({ where, name })),
  );
  return [...groupBy(found, ({ name }) => name)].map(
    ([name, places]) => `${places.map(({ where }) => where).join(", ")}: ${leftOutNote(name)}.`,
  );
}

function leftOutNote(name: string): string {
  const [, setting, sent] = /^(\w+) \(sent as (.*)\)$/.exec(name) ?? [];
  if (sent) return `the recorded ${setting} was sent to this model as ${sent}: set that in your app too`;
  return name === "maxTokens"
    ? "the recorded maxTokens was not kept, since a model that may think needs more room: raise it in your app too"
    : `the model does not take ${name}, so that was left out`;
}

/** What was loosened because the recorded model varies there, with the `fields` that would pin it. */
function openEnded(owner: string, { loosened = [] }: Pick<StepReport, "loosened">): string {
  const what = loosened.map(({ field, rule }) => `${field || "the answer"} ${LOOSENED[rule]}`);
  const name = owner === "$result" ? "The workflow's result" : owner;
  // A rule of the user's would turn off the checks on a noisy number or an id.
  const safe = loosened.filter(({ noise, pattern }) => !noise && !pattern);
  const pin =
    safe.length > 0
      ? ` To pin ${safe.length < what.length ? "part of " : ""}that, set ${fieldsSource(owner, safe)}`
      : "";
  return what.length > 0 ? `${name} is open-ended, since the recorded model varies too: ${what.join(", ")}.${pin}` : "";
}

function judgeLine(
  { model, rubric, pairs, disagreed, check, person }: SuiteReport["judges"][number],
  verbose: boolean,
): string {
  const checked = check
    ? check.trusted
      ? ` let through ${check.passed} of ${count(check.shown, "answer")} known to be wrong.`
      : ` is not trusted: it accepted ${check.passed} of ${count(check.shown, "wrong answer")}.`
    : " scored the free text.";
  const orders =
    pairs > 0
      ? ` It saw ${count(pairs, "pair")} of answers in both orders, and changed its mind on ${whole(disagreed)}.`
      : "";
  const agreed = person ? ` It agreed with ${whole(person.agreed)} of ${count(person.ruled, "ruling")}.` : "";
  return `The judge, ${model},${checked}${agreed}${verbose ? `${orders} Its instructions were version ${rubric}.` : ""}`;
}

/** What the report's words mean. */
function legend(suites: SuiteReport[]): string {
  const all = suites.flatMap((suite) => verdictsOf(suite).map(({ finding }) => ({ ...finding, suite })));
  const margins = [...new Set(all.map(({ suite }) => Math.round(suite.margin * 100)))];
  const priced = all.find(({ cost }) => cost.delta)?.suite.pricedOn;
  return [
    margins.length > 0 &&
      `Comparable: shown to match the recorded answers within ${margins.join(" or ")} points of the recorded model.`,
    all.some(({ verdict }) => verdict === "promising") && "Promising: the same, but on too few inputs.",
    all.length > 0 && "Passed counts the inputs on which every trial passed.",
    all.some(({ results }) => results.some(({ findings }) => findings?.length)) &&
      "Recall is the share of the recorded findings that an answer has, and precision the share of its own that were recorded. The control is the recorded model, asked again.",
    priced && `Prices as of ${priced}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function gateMeaning({ on, level }: SuiteReport["gate"]): string {
  if (!on) return "No verdict fails the run";
  if (level === "regressions") return "Only a verdict of not comparable fails the run";
  return `Any verdict but comparable${level === "proven" ? "" : " or promising"} fails the run`;
}
