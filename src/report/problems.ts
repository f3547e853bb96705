import type { AgentSuiteReport } from "../agents/agent-report.js";
import { type Gate, passes } from "../verdict/gate.js";
import { holdsAndPays } from "../verdict/plan.js";
import { ran } from "../verdict/trial.js";
import { whyNotRun } from "./explain.js";

import { largestFirst } from "./explain-failures.js";
import { count } from "./figures.js";
import type { FoldedSuite } from "./fold.js";
import type { CandidateReport, ControlReport, SuiteReport, WorkflowReport } from "./report.js";
import { planName, reasons, VERDICTS } from "./wording.js";

const MOST_ERRORS = 5;

/** A verdict, what it is about, and the controls of its study. */
export interface Labelled {
  label: string;
  finding: CandidateReport | WorkflowReport;
  controls: ControlReport[];
  /** Another way of answering is on offer in its place, so the gate is about that one. */
  isReplaced?: boolean;
}

/** Why a suite fails its run, one line each. */
export function suiteProblems({ suite, complete }: FoldedSuite): string[] {
  if (suite.dryRun) return [];
  const verdicts = verdictsOf(suite);
  const problems = errorLines(verdicts);
  const isMeasured = verdicts.some(({ finding: { trials } }) => trials.pass + trials.fail > 0);
  if (!complete) problems.push("trials are missing, so its verdicts are open. Run it whole, with no filter.");
  else if (problems.length === 0 && !isMeasured) problems.push(nothingMeasured(suite));
  else problems.push(...verdicts.flatMap((one) => verdictProblem(suite.gate, one)), ...unconfirmedProblem(suite));
  return problems.map((problem) => `${suite.name}: ${problem}`);
}

/** Why an agent suite fails its run, one line for each agent. */
export function agentProblems({ name, gated, agents }: AgentSuiteReport): string[] {
  return agents.flatMap(({ agent, trials }) => {
    const missed = gated ? trials.fail + trials.unscored : 0;
    const causes = [
      ...(missed > 0 ? [`${count(missed, "trial")} did not pass`] : []),
      ...(trials.error > 0 ? [`${count(trials.error, "trial")} ended in an error`] : []),
      ...(!gated && trials.unscored > 0 && trials.unscored === ran(trials) ? ["no trial could be scored"] : []),
    ];
    return causes.length > 0 ? [`${name}: ${agent}: ${causes.join(", and ")}.`] : [];
  });
}

/** Why the test of one verdict fails. */
export function findingProblems(gate: Gate, verdict: Labelled): string[] {
  return [...errorLines([verdict]), ...verdictProblem(gate, verdict)];
}

/** A gate that asks for a positive verdict is not passed by a confirmation that could not run. */
export function unconfirmedProblem({ gate, unconfirmed }: SuiteReport): string[] {
  if (!unconfirmed || passes(gate, { verdict: "inconclusive" })) return [];
  return [`the whole workflow could not be confirmed: ${whyNotRun(unconfirmed)}`];
}

/** A suite's verdicts. That of the plan on offer comes last. */
export function verdictsOf({ steps, workflow, attempts }: SuiteReport): Labelled[] {
  const isMended =
    Object.keys(attempts[0]?.swaps ?? {}).every((step) => Object.hasOwn(workflow?.swaps ?? {}, step)) &&
    !!workflow &&
    holdsAndPays(workflow);
  return [
    ...steps.flatMap(({ step, name = step, candidates, controls }) =>
      candidates.map((finding) => ({
        label: `${name} on ${finding.model}`,
        finding,
        controls,
        isReplaced: finding.cascades?.some(({ chosen }) => chosen),
      })),
    ),
    ...[...attempts, ...(workflow ? [workflow] : [])].map((finding) => ({
      label: `the whole workflow (${planName(finding)})`,
      finding,
      controls: finding.controls,
      isReplaced: finding !== workflow && isMended,
    })),
  ];
}

/** Free text without a judge is a fault in the suite, and fails it whatever its gate. */
function verdictProblem(gate: Gate, { label, finding, isReplaced }: Labelled): string[] {
  const { verdict, cause } = finding;
  const isLetThrough = isReplaced || passes(gate, { verdict, cause }, "guard" in finding && finding.guard);
  if (isLetThrough && cause?.kind !== "no-judge") return [];
  return [[`${label} is ${VERDICTS[verdict]}`, reasons(finding, false).join("; ")].filter(Boolean).join(": ")];
}

/** One line for each distinct error, however many trials it ended. */
function errorLines(verdicts: Labelled[]): string[] {
  const sides = new Set(verdicts.flatMap(({ finding, controls }) => [finding, ...controls]));
  const errors = [...sides].flatMap(({ results }) => results.filter(({ outcome }) => outcome === "error"));
  const kinds = largestFirst(errors, ({ reason = "" }) => reason);
  const lines = kinds
    .slice(0, MOST_ERRORS)
    .map((same) => `${count(same.length, "trial")} ended in an error: ${same[0].reason}`);
  const others = kinds.slice(MOST_ERRORS).flat().length;
  return others > 0 ? [...lines, `${count(others, "more trial")} ended in other errors.`] : lines;
}

function nothingMeasured(suite: SuiteReport): string {
  const [cause] = [...verdictsOf(suite).flatMap(({ finding }) => finding.explanation), ...suite.notes];
  return `nothing was measured${cause ? `: ${cause}` : "."}`;
}
