import type { SerializedError, TestCase, TestModule } from "vitest/node";
import { foldAgentSuite } from "../../agents/agent-fold.js";
import type { AgentSuiteReport } from "../../agents/agent-report.js";
import { groupBy } from "../../data/group-by.js";
import { mapStrings } from "../../data/json.js";
import { shorten } from "../../data/shorten.js";
import { count } from "../../report/figures.js";
import { type FoldedSuite, foldSuite } from "../../report/fold.js";
import { agentProblems, suiteProblems } from "../../report/problems.js";
import type { Report } from "../../report/report.js";
import { spendOf } from "../../report/spend.js";
import { redactor } from "../../secrets/secrets.js";
import { byHandOf, logsByHand, receiptsOf } from "./by-hand.js";

/** How a run went, apart from its tests. */
export interface RunStatus {
  root: string;
  errors: readonly SerializedError[];
  interrupted: boolean;
  dryRun: boolean;
  /** It is one shard of a run, and may rightly have nothing to do. */
  shard: boolean;
}

interface Collected {
  suites: FoldedSuite[];
  agentSuites: AgentSuiteReport[];
  problems: string[];
  complete: boolean;
}

const MOST_FAILED_TESTS = 20;
const LONGEST_PROBLEM = 2000;

/** Whether a file holds any of our suites. */
export function holdsEvals(module: TestModule): boolean {
  return [...module.children.allTests()].some((test) => test.meta().agentprismEvals ?? byHandOf(test));
}

/** The report on a run, from its tests' `meta` alone, so that merged shards give the same as one run. */
export function collectReport(modules: readonly TestModule[], run: RunStatus): Report {
  const estimated = new Set<string>();
  const files = [...modules]
    .sort((a, b) => (a.relativeModuleId < b.relativeModuleId ? -1 : 1))
    .map((module) => collectFile(module, estimated));
  const present = new Set(modules.map((module) => module.relativeModuleId));
  const expected = new Set(run.shard ? [] : modules.flatMap((module) => module.meta().agentprismEvals?.allFiles ?? []));
  const missing = [...expected].filter((file) => !present.has(file));
  const problems = [
    ...(run.interrupted ? ["The run was interrupted. What it bought is stored: run it again to go on."] : []),
    ...(missing.length > 0 ? [`A shard is missing: no results for ${missing.join(", ")}.`] : []),
    ...files.flatMap((file) => file.problems),
    ...run.errors.map((error) => `Unhandled error: ${error.message}`),
  ];
  const ran = (test: TestCase): boolean => ["passed", "failed"].includes(test.result().state) && !isRefusal(test);
  const measured = run.shard || modules.some((module) => [...module.children.allTests()].some(ran));
  if (problems.length === 0 && !measured)
    problems.push(
      run.dryRun
        ? "Nothing was estimated: a dry run skips every eval but those of describeSubstitution."
        : "Nothing was measured: no eval ran. Check the filter.",
    );
  const portable = (text: string): string => (run.root.length > 1 ? text.replaceAll(`${run.root}/`, "") : text);
  const redact = redactor();
  const report: Report = {
    format: 3,
    complete:
      (measured || run.dryRun) && !run.interrupted && missing.length === 0 && files.every((file) => file.complete),
    problems: redact(problems).map((problem) => shorten(problem, LONGEST_PROBLEM)),
    suites: files.flatMap((file) => file.suites.map(({ suite }) => suite)),
    agentSuites: files.flatMap((file) => file.agentSuites),
    spend: spendOf(modules.flatMap((module) => [...module.children.allTests()].flatMap(receiptsOf))),
  };
  return redact(mapStrings(report, portable));
}

function collectFile(module: TestModule, estimated: Set<string>): Collected {
  const file = module.relativeModuleId;
  const tests = [...module.children.allTests()];
  // A suite that a filter leaves out whole is no part of the run, like a file that it leaves out.
  const groups = [...groupBy(tests, (test) => test.parent).values()].filter((own) => own.some(wasSelected));
  const suites = [
    ...groups.flatMap((own) => foldDeclared(file, own, estimated)),
    ...logsByHand(tests).map((log) => foldSuite({ file, ...log })),
  ];
  const agentSuites = groups.flatMap((own) => foldAgents(file, own));
  const agentsDone = agentSuites.every(({ agents }) => agents.every(({ trials }) => trials.skipped === 0));
  const unbought = tests.flatMap((test) => test.meta().agentprismEvals?.unbought ?? []);
  const missing =
    unbought.length > 0
      ? `${count(unbought.length, "agent trial")} did not run. ${unbought[0]}`
      : "trials are missing. Run each suite whole, with no filter.";
  const broken = [module, ...module.children.allSuites()].flatMap((suite) => suite.errors());
  const refused = new Set(tests.filter(isRefusal).map(suiteNameOf));
  return {
    suites,
    agentSuites,
    complete: broken.length === 0 && agentsDone && suites.every(({ complete }) => complete),
    problems: [
      ...broken.map((error) => `${file}: ${error.message}`),
      ...failedTests(tests),
      ...suites.filter(({ suite }) => !refused.has(suite.name)).flatMap(suiteProblems),
      ...agentSuites.flatMap(agentProblems),
      ...(agentsDone ? [] : [`${file}: ${missing}`]),
    ],
  };
}

function foldDeclared(file: string, tests: TestCase[], estimated: Set<string>): FoldedSuite[] {
  const metas = tests.map((test) => test.meta().agentprismEvals ?? {});
  const header = metas[0]?.header;
  const entries = metas.flatMap((meta) => meta.entries ?? []);
  const lost = metas.some(({ verdict }) => verdict !== "ended");
  return header ? [foldSuite({ file, header, entries, lost }, estimated)] : [];
}

function foldAgents(file: string, tests: [TestCase, ...TestCase[]]): AgentSuiteReport[] {
  const trials = tests.flatMap((test) => {
    const trial = test.meta().agentprismEvals?.agentTrial;
    if (trial?.outcome !== "skipped" || test.result().state !== "failed") return trial ?? [];
    return { ...trial, outcome: "error" as const, error: firstError(test) };
  });
  const { gated = false, budget: given } = tests[0].meta().agentprismEvals ?? {};
  const budget = given && { ...given, usd: Number.isFinite(given.usd) ? given.usd : null };
  return trials.length > 0 ? [foldAgentSuite({ name: suiteNameOf(tests[0]), file, gated, budget, trials })] : [];
}

/** The failed tests whose cause no suite's report states. */
function failedTests(tests: TestCase[]): string[] {
  const failed = tests.filter((test) => {
    const { state, errors = [] } = test.result();
    return state === "failed" && errors[0]?.name !== "EvalFailure";
  });
  const lines = failed
    .slice(0, MOST_FAILED_TESTS)
    .map((test) => `${isRefusal(test) ? suiteNameOf(test) : test.fullName}: ${firstError(test)}`);
  return failed.length > lines.length
    ? [...lines, `${count(failed.length - lines.length, "more test")} failed.`]
    : lines;
}

function isRefusal(test: TestCase): boolean {
  return test.result().state === "failed" && test.meta().agentprismEvals?.verdict === "refused";
}

function suiteNameOf({ parent }: TestCase): string {
  return parent.type === "suite" ? parent.name : parent.relativeModuleId;
}

function wasSelected(test: TestCase): boolean {
  const { verdict, unbought } = test.meta().agentprismEvals ?? {};
  return test.result().state !== "skipped" || verdict === "ended" || unbought !== undefined;
}

function firstError(test: TestCase): string {
  return test.result().errors?.[0]?.message ?? "the test failed";
}
