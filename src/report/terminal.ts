import picocolors from "picocolors";
import type { AgentSuiteReport } from "../agents/agent-report.js";
import { shorten } from "../data/shorten.js";
import type { Verdict } from "../verdict/decision.js";
import { agentErrors, agentPassed, agentSuiteTitle, LEADERBOARD_KEY, leaderboardOf, misses } from "./agent-wording.js";
import { caveats, runNotes, suiteNotes } from "./notes.js";
import type { Finding, Report, SuiteReport } from "./report.js";
import { beneath, inTwoLines, type Paint, type Row, table, wrap } from "./terminal-layout.js";
import * as say from "./wording.js";

interface Screen {
  columns: number;
  colors: ReturnType<typeof picocolors.createColors>;
  verbose: boolean;
}

const NARROWEST = 20;
const LONGEST_MISS = 400;

/** The report as lines of at most `columns` cells. Colour only repeats what the words say. */
export function renderTerminal(
  report: Report,
  { columns, color, verbose: asked }: { columns: number; color: boolean; verbose?: boolean },
): string {
  const verbose = say.isVerbose(report, asked);
  const screen = { columns: Math.max(columns, NARROWEST), colors: picocolors.createColors(color), verbose };
  const blocks = [
    caveats(report).flatMap((sentence) => wrap(sentence, screen.columns).map(screen.colors.yellow)),
    ...report.suites.flatMap((suite) => suiteBlocks(suite, screen)),
    ...report.agentSuites.flatMap((suite) => agentBlocks(suite, screen)),
    report.suites.length + report.agentSuites.length === 0 ? ["No verdicts or agent suites to report."] : [],
    runNotes(report).flatMap((sentence) => wrap(sentence, screen.columns)),
    report.complete ? [] : wrap(say.INCOMPLETE, screen.columns).map(screen.colors.yellow),
    problems(report, screen),
  ];
  const text = blocks.flatMap((lines) => (lines.length > 0 ? `${lines.join("\n")}\n` : [])).join("\n");
  // A CI runner takes `::name` at the start of a line, and `##[name]` anywhere, as a command.
  return text.replace(/(?<=^ *):(?=:)|(?<=##)\[/gm, "\\$&");
}

function suiteBlocks(suite: SuiteReport, screen: Screen): string[][] {
  const { columns, colors, verbose } = screen;
  const advice = [
    ...wrap(say.suiteTitle(suite), columns, 0, 2).map(colors.underline),
    ...wrap(suite.advice, columns).map(colors.bold),
    ...say.actions(suite).flatMap((action) => wrap(action, columns, 2, 2)),
  ];
  const verdicts = verdictTable(suite, screen);
  const rest = [
    ...planLines(suite, screen),
    ...suiteNotes(suite, verbose).flatMap((note) => wrap(note, columns, 0, 2)),
  ];
  return verdicts.length > 0 ? [advice, [...verdicts, ...rest]] : [[...advice, ...rest]];
}

function verdictTable(suite: SuiteReport, screen: Screen): string[] {
  const short = shortNames(suite.steps.flatMap((step) => step.candidates.map(({ model }) => model)));
  // A cascade's name would push the savings out of the table.
  const isAdvised = (step: string, model: string): boolean =>
    suite.plan?.swaps.some((swap) => swap.step === step && swap.model === model) ?? false;
  const rows = suite.steps.flatMap(({ step, name = step, candidates }) =>
    candidates.map(
      (finding): Row => ({
        cells: [
          { text: name },
          { text: finding.policy && isAdvised(name, finding.model) ? "the advised cascade" : short(finding.model) },
          { text: say.VERDICTS[finding.verdict], paint: verdictPaint(finding.verdict, screen) },
          { text: say.passed(finding) },
          { text: say.saving(finding) },
        ],
        ...under(finding, screen),
      }),
    ),
  );
  const layout = { columns: screen.columns, spill: [[say.SAVING], ["passed"]], dim: screen.colors.dim };
  return table(["step", "candidate", "verdict", "passed", say.SAVING], rows, layout);
}

function planLines(suite: SuiteReport, screen: Screen): string[] {
  return say.plans(suite).flatMap(({ heading, plan }) => {
    // The advice has said all that there is to say of a script that changes nothing.
    const isUnchanged = plan.script !== undefined && plan.changedSteps?.length === 0 && plan.verdict === "comparable";
    if (isUnchanged && !screen.verbose) return [];
    const { facts, sentences } = under(plan, screen);
    const isAdvised = plan === suite.workflow && suite.plan && plan.script === undefined;
    const name = isAdvised && !screen.verbose ? "" : ` (${say.planName(plan)})`;
    const line = `${heading}: ${say.VERDICTS[plan.verdict]}, ${say.labelled("passed", say.passed(plan))}${name}`;
    return [
      ...wrap(line, screen.columns, 0, 2).map(verdictPaint(plan.verdict, screen)),
      ...beneath(facts, sentences, screen.columns, screen.colors.dim),
    ];
  });
}

function under(finding: Finding, { columns, verbose }: Screen): Pick<Row, "facts" | "sentences"> {
  const sentences = say.reasons(finding, verbose);
  if (verbose) return { sentences, facts: [...say.apart(finding, true), say.gapLine(finding), ...say.facts(finding)] };
  // Where no input was scored, the sentences say why.
  return {
    sentences: inTwoLines(sentences, columns),
    facts: say.passed(finding) === "n/a" ? [] : say.apart(finding, false),
  };
}

function agentBlocks(suite: AgentSuiteReport, { columns, colors, verbose }: Screen): string[][] {
  const shown = leaderboardOf(verbose);
  const rows = suite.agents.map((agent) => ({
    cells: [{ text: agent.agent }, ...shown.map((column) => ({ text: column.text(agent) }))],
    facts: [agentErrors(agent.trials)],
    sentences: [],
  }));
  const spill = [["tokens"], ["mean latency", "p50", "p95"], ["pass^k"], ["cost"], ["passed"]];
  const leaderboard = table(["agent", ...shown.map(({ heading }) => heading)], rows, {
    columns,
    spill,
    dim: colors.dim,
  });
  const failures = suite.agents.flatMap(({ agent, cases }) =>
    cases.flatMap((one) => {
      const lines = misses(one).flatMap((miss) => wrap(shorten(miss, LONGEST_MISS), columns, 4, 2));
      const heading = say.dotted([agent, one.case, `passed ${agentPassed(one.trials)}`]);
      return lines.length > 0 ? [...wrap(heading, columns, 0, 2).map(colors.red), ...lines] : [];
    }),
  );
  return [
    [
      ...wrap(agentSuiteTitle(suite), columns, 0, 2).map(colors.bold),
      ...leaderboard,
      ...wrap(verbose ? LEADERBOARD_KEY : "", columns).map(colors.dim),
    ],
    failures,
  ];
}

function problems(report: Report, { columns, colors }: Screen): string[] {
  if (report.problems.length === 0) return [];
  const heading = wrap(`${say.status(report)}:`, columns).map(colors.red);
  return [...heading, ...report.problems.flatMap((problem) => wrap(`- ${problem}`, columns, 0, 2))];
}

function verdictPaint(verdict: Verdict, { colors }: Screen): Paint {
  return {
    comparable: colors.green,
    promising: colors.cyan,
    "not-comparable": colors.red,
    inconclusive: colors.yellow,
  }[verdict];
}

/** Drops an API's prefix where that confuses no two models. A harness's prefix is part of the answer, and stays. */
function shortNames(models: string[]): (model: string) => string {
  const bare = (model: string): string => model.replace(/^(anthropic|openai)\/(?=[^/]+$)/, "");
  return new Set(models.map(bare)).size === new Set(models).size ? bare : (model) => model;
}
