import type { AgentSuiteReport } from "../agents/agent-report.js";
import { groupBy } from "../data/group-by.js";
import type { Trial } from "../verdict/trial.js";
import { agentPassed, agentSuiteTitle, LEADERBOARD_KEY, leaderboardOf, misses } from "./agent-wording.js";
import { count, whole } from "./figures.js";
import { type DocumentPart, fit } from "./markdown-fit.js";
import { code, prose } from "./markdown-text.js";
import { runNotes, suiteNotes, warnings } from "./notes.js";
import { faultsOf, postedReport } from "./posted.js";
import type { CaseReport, Finding, Report, SuiteReport } from "./report.js";
import * as say from "./wording.js";

const MARKER = "<!-- agentprism-evals -->";
/** GitHub takes 65,536 characters. Bytes are never fewer, and the rest is room for the heading and a link. */
const MOST_BYTES = 64_000;
const RANK = { problem: 0, headline: 1, table: 2, smallPrint: 3, explanation: 4, failure: 5 };
const FAILURES_SHOWN = 10;
const DIFFERENCES_SHOWN = 5;
const NO_VALUES = "Values, judges' reasons and error messages are not posted. They are in the HTML report.";

interface MarkdownOptions {
  /** Adds the evidence, folded away. */
  verbose?: boolean;
  /** Goes above the report's own warnings. */
  warning?: string;
}

/** The report as a pull-request comment: each suite's advice, then its table. It quotes no value. */
export function renderMarkdown(report: Report, options: MarkdownOptions = {}): string {
  return render(postedReport(report), options);
}

function render(report: Report, { verbose: asked, warning }: MarkdownOptions): string {
  const verbose = say.isVerbose(report, asked);
  const problems = bullets(RANK.problem, [...new Set(report.problems)].map(prose), "### Problems\n\n");
  const { text, leftOut } = fit(
    [
      ...report.suites.map((suite) => suitePart(suite, verbose)),
      ...report.agentSuites.map((suite) => agentPart(suite, verbose)),
      ...[...runNotes(report), NO_VALUES].map((line) => ({ rank: RANK.headline, text: `${prose(line)}\n\n` })),
      problems,
    ],
    MOST_BYTES,
  );
  return [
    `${MARKER}\n## Evals: ${say.status(report).toLowerCase()}\n\n`,
    ...[...(warning ? [warning] : []), ...warnings(report)].map((line) => `> [!WARNING]\n> ${line}\n\n`),
    text,
    leftOut > 0 ? `_${count(leftOut, "item")} left out to fit a comment. The HTML report has everything._\n` : "",
  ].join("");
}

function suitePart(suite: SuiteReport, verbose: boolean): DocumentPart {
  const all = [
    ...suite.steps.flatMap(({ step, name = step, cases, candidates }) =>
      candidates.map((finding) => ({ what: code(name), on: code(finding.model), cases, finding })),
    ),
    ...say
      .plans(suite)
      .map(({ heading, plan }) => ({ what: heading, on: prose(say.planName(plan)), cases: plan.cases, finding: plan })),
  ];
  const rows = all.map(({ what, on, finding }) => [
    what,
    on,
    `${say.SIGNS[finding.verdict]} ${say.VERDICTS[finding.verdict]}`,
    [say.passed(finding), ...say.apart(finding, verbose)].join("<br>"),
    say.saving(finding),
    say.reasons(finding, false).map(prose).join("<br>"),
  ]);
  const evidence = all.map(({ what, on, finding }) => {
    const lines = [...finding.explanation, say.dotted([say.gapLine(finding), ...say.facts(finding)])];
    return [`${what}, ${on}`, ...lines.filter(Boolean).map(prose)].join("\n  - ");
  });
  return {
    open: `### ${prose(say.suiteTitle(suite))}\n\n`,
    parts: [
      { rank: RANK.headline, text: suite.advice && `> ${prose(suite.advice)}\n\n` },
      bullets(RANK.headline, say.actions(suite).map(prose)),
      table(["step", "candidate", "verdict", "passed", say.SAVING, "why"], rows),
      ...(verbose
        ? [
            folded("What each verdict rests on", [bullets(RANK.explanation, evidence)]),
            ...all.map(({ what, on, finding, cases }) => failures(`${what}, ${on}`, finding, cases)),
          ]
        : []),
      bullets(RANK.smallPrint, suiteNotes(suite, verbose).map(prose), "**Notes**\n\n"),
    ],
    close: "",
  };
}

function failures(name: string, finding: Finding, cases: CaseReport[]): DocumentPart {
  const missed = finding.results.filter(({ outcome }) => outcome !== "pass" && outcome !== "skipped");
  const alike = [...groupBy(missed, (result) => `${result.case}\n${result.outcome}\n${faultsOf(result)}`).values()];
  const shown = alike.slice(0, FAILURES_SHOWN).map((results) => {
    const one = cases.find(({ id }) => id === results[0].case);
    return failure(code(one?.file ?? one?.baseline ?? results[0].case), results);
  });
  const rest = alike.slice(FAILURES_SHOWN).flat().length;
  const more = rest > 0 ? [`${whole(rest)} more in the HTML report.\n\n`] : [];
  return folded(
    `${name}: ${count(missed.length, "trial")} did not pass`,
    [...shown, ...more].map((text) => ({ rank: RANK.failure, text })),
  );
}

function failure(where: string, alike: [Trial, ...Trial[]]): string {
  const [{ trial, outcome }] = alike;
  const others = alike.length > 1 ? ` and ${whole(alike.length - 1)} more` : "";
  const faults = outcome === "fail" ? faultsOf(alike[0]) : [];
  const lines = [
    `- ${where}, trial ${trial}${others}: **${outcome}**`,
    ...faults.slice(0, DIFFERENCES_SHOWN).map((fault) => `  - ${prose(fault)}`),
    ...(faults.length > DIFFERENCES_SHOWN ? [`  - and ${whole(faults.length - DIFFERENCES_SHOWN)} more`] : []),
  ];
  return `${lines.join("\n")}\n\n`;
}

function agentPart(suite: AgentSuiteReport, verbose: boolean): DocumentPart {
  const shown = leaderboardOf(verbose);
  const rows = suite.agents.map((agent) => [code(agent.agent), ...shown.map((column) => column.text(agent))]);
  const failed = suite.agents.map(({ agent, cases }) => {
    const lines = cases.flatMap((one) => {
      const why = misses(one).map((miss) => `\n  - ${prose(miss)}`);
      return why.length > 0 ? `${code(one.case)}, passed ${agentPassed(one.trials)}${why.join("")}` : [];
    });
    return folded(`${code(agent)}: ${count(lines.length, "case")} did not always pass`, [bullets(RANK.failure, lines)]);
  });
  return {
    open: `### ${prose(agentSuiteTitle(suite))}\n\n`,
    parts: [
      table(["agent", ...shown.map(({ heading }) => heading)], rows),
      { rank: RANK.smallPrint, text: verbose ? `${LEADERBOARD_KEY}\n\n` : "" },
      ...failed,
    ],
    close: "",
  };
}

function bullets(rank: number, lines: string[], open = ""): DocumentPart {
  return { open, parts: lines.map((line) => ({ rank, text: `- ${line}\n` })), close: "\n" };
}

function table(headings: string[], rows: string[][]): DocumentPart {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |\n`;
  return {
    open: line(headings) + line(headings.map(() => "---")),
    parts: rows.map((cells) => ({ rank: RANK.table, text: line(cells) })),
    close: "\n",
  };
}

function folded(summary: string, parts: DocumentPart[]): DocumentPart {
  return { open: `<details><summary>${summary}</summary>\n\n`, parts, close: "</details>\n\n" };
}
