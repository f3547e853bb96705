import type { AgentSuiteReport } from "../agents/agent-report.js";
import { ran } from "../verdict/rule.js";
import { largestFirst } from "./explain-failures.js";
import { count } from "./figures.js";
import type { FoldedSuite } from "./fold.js";
import type { Finding, SuiteReport } from "./report.js";
import { planName, VERDICTS } from "./wording.js";

const MOST_ERRORS = 5;

/** Why a suite fails its run, one line each. */
export function suiteProblems({ suite, complete }: FoldedSuite): string[] {
  if (suite.dryRun) return [];
  const findings = verdictsOf(suite);
  const problems = errorLines(suite);
  if (!complete) problems.push("trials are missing, so its verdicts are open. Run it whole, with no filter.");
  else if (problems.length === 0 && findings.every(([, { trials }]) => trials.pass + trials.fail === 0))
    problems.push(nothingMeasured(suite));
  else if (suite.gate.on) problems.push(...findings.flatMap(([label, finding]) => gateFailure(label, finding) ?? []));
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

/** The line with which a verdict fails a gated suite; none for `comparable`. */
export function gateFailure(label: string, { verdict, explanation }: Finding): string | undefined {
  if (verdict === "comparable") return undefined;
  return [`${label} is ${VERDICTS[verdict]}`, ...explanation.slice(0, 1)].join(": ");
}

/** A suite's verdicts, each with what it is about. */
export function verdictsOf({ steps, workflow, attempts }: SuiteReport): [label: string, finding: Finding][] {
  return [
    ...steps.flatMap(({ step, candidates }) =>
      candidates.map((one): [string, Finding] => [`${step} on ${one.model}`, one]),
    ),
    ...[...attempts, ...(workflow ? [workflow] : [])].map((one): [string, Finding] => [
      `the whole workflow (${planName(one)})`,
      one,
    ]),
  ];
}

/** One line for each distinct error, however many trials it ended. */
function errorLines(suite: SuiteReport): string[] {
  const controls = [...suite.steps, ...suite.attempts, suite.workflow].flatMap((study) => study?.controls ?? []);
  const results = [...verdictsOf(suite).map(([, finding]) => finding), ...controls].flatMap((one) => one.results);
  const errors = results.filter(({ outcome }) => outcome === "error");
  const kinds = largestFirst(errors, ({ reason = "" }) => reason);
  const lines = kinds
    .slice(0, MOST_ERRORS)
    .map((same) => `${count(same.length, "trial")} ended in an error: ${same[0].reason}`);
  const others = kinds.slice(MOST_ERRORS).flat().length;
  return others > 0 ? [...lines, `${count(others, "more trial")} ended in other errors.`] : lines;
}

function nothingMeasured(suite: SuiteReport): string {
  const [cause] = [...verdictsOf(suite).flatMap(([, { explanation }]) => explanation), ...suite.notes];
  return `nothing was measured${cause ? `: ${cause}` : "."}`;
}
