import type { Difference } from "../scoring/score.js";
import { type Cause, isPositive } from "../verdict/decision.js";
import { ran, type Trial } from "../verdict/trial.js";
import { inputsAmong, largestFirst } from "./explain-failures.js";
import { count } from "./figures.js";
import { agentProblems, suiteProblems, verdictsOf } from "./problems.js";
import { type CaseReport, type Finding, type Report, reportSchema, type SuiteReport } from "./report.js";
import { truthLines } from "./review-wording.js";
import { groupAdvice, shortLines, withGroups } from "./where-it-fails.js";
import { LEFT_OUT, withoutValues } from "./without-values.js";
import { fileName, unsettled } from "./wording.js";

/** The causes whose sentence holds only names and figures. Any other is posted as its kind. */
const PLAIN_CAUSES: Cause["kind"][] = [
  "too-few-inputs",
  "too-close",
  "to-review",
  "passed-over",
  "loose-value",
  "cannot-tell",
  "stale-baselines",
  "control-differs",
  "control-breaks",
  "control-rejected",
  "noisy",
  "heavy-inputs",
  "never-seen",
  "challenge",
  "broken-script",
  "broken-inputs",
  "errors-add-up",
  "guarded",
  "mixed-models",
  "cut-prompt",
  "never-reached",
  "judge-unchecked",
  "incomplete",
  "budget",
  "not-stored",
  "no-judge",
];
const FAULTS: Partial<Record<NonNullable<Trial["fault"]>, string>> = {
  empty: "the answer is empty",
  schema: "the answer breaks its schema",
  judged: "it was judged worse",
};
const OTHER_PROBLEM = "The message of a problem may quote data, so it is only in the run's log and the HTML report.";

/** A report as it may be posted. It has no values, and its sentences are made again from what is left. */
export function postedReport(report: Report): Report {
  const posted = withoutValues(reportSchema, report);
  for (const [at, suite] of posted.suites.entries()) explainAgain(suite, report.suites[at] ?? suite);
  const tried = posted.suites.filter((suite) => verdictsOf(suite).some(({ finding }) => ran(finding.trials) > 0));
  const known = [
    ...tried.flatMap((suite) => suiteProblems({ suite, complete: true })),
    ...posted.agentSuites.flatMap(agentProblems),
  ];
  return { ...posted, problems: posted.problems.map((_, at) => known[at] ?? OTHER_PROBLEM) };
}

function explainAgain(suite: SuiteReport, whole: SuiteReport): void {
  const cases = [...suite.steps, ...suite.attempts, ...(suite.workflow ? [suite.workflow] : [])].flatMap(
    (study) => study.cases,
  );
  const leads = verdictsOf(whole).map(({ finding }) => finding.explanation[0]);
  for (const [at, { finding }] of verdictsOf(suite).entries()) {
    const causes = [...causeLines(finding, cases, leads[at]), ...truthLines(finding)];
    const faults = withGroups(faultLines(finding.results, cases), finding.failureGroups);
    const limits = [
      ...(finding.uncontrolled ? ["the recorded model was not asked again, and counts as never failing"] : []),
      ...(finding.setAside ? [`${count(finding.setAside, "input")} set aside, where a secret was redacted`] : []),
    ];
    finding.explanation = [...causes, ...faults, ...limits];
    finding.why = shortLines(
      isPositive(finding.verdict) ? [...causes, ...limits] : finding.explanation,
      finding.failureGroups,
    );
  }
  suite.advice = whole.advice.replace(groupAdvice(whole), () => groupAdvice(suite));
  suite.notes = suite.notes.length > 0 ? [`The HTML report has ${count(suite.notes.length, "more note")}.`] : [];
}

function causeLines({ verdict, cause, trials }: Finding, cases: CaseReport[], sentence = ""): string[] {
  if (!cause || verdict === "comparable") return [];
  if (PLAIN_CAUSES.includes(cause.kind)) return [sentence];
  if (cause.kind === "errors" || cause.kind === "unscored") return [unsettled(trials) || `control ${cause.kind}`];
  const field = "field" in cause ? `${cause.field || "the answer"}: ` : "";
  return [field + cause.kind.replaceAll("-", " ") + ("cases" in cause ? where(cause.cases, cases) : "")];
}

/** A line for each field or kind of fault, the commonest first. */
function faultLines(results: Trial[], cases: CaseReport[]): string[] {
  const faults = results
    .filter(({ outcome }) => outcome === "fail")
    .flatMap((trial) => faultsOf(trial).map((text) => ({ text, id: trial.case })));
  return largestFirst(faults, ({ text }) => text).map((same) => {
    const ids = inputsAmong(same);
    return same[0].text + where(ids, cases);
  });
}

/** Why a trial of a posted report failed. */
export function faultsOf({ differences, findings = [], fault }: Trial): string[] {
  const lists = findings.flatMap(({ field, missed, added }) => [
    ...(missed.length > 0 ? [`${field || "findings"}: some were missed`] : []),
    ...(added.length > 0 ? [`${field || "findings"}: some were added`] : []),
  ]);
  const lines = [...new Set([...differences.map(differenceLine), ...lists])];
  return lines.length > 0 ? lines : [(fault && FAULTS[fault]) ?? "it failed"];
}

function differenceLine({ field, kind, reference, answer }: Difference): string {
  const name = field || "the answer";
  if (kind !== "changed") return `${name} is ${kind}`;
  if (reference === LEFT_OUT || answer === LEFT_OUT) return `${name} differs`;
  return `${name}: ${JSON.stringify(reference)} → ${JSON.stringify(answer)}`;
}

function where(ids: string[], cases: CaseReport[]): string {
  const first = cases.find(({ id }) => id === ids[0]);
  return `${first ? `, in ${fileName(first)}` : ""}${ids.length > 1 ? ` (${count(ids.length, "input")} in all)` : ""}`;
}
