import { attempts } from "../../agents/agent-fold.js";
import type { AgentCaseReport, AgentReport, AgentSuiteReport } from "../../agents/agent-report.js";
import { shorten } from "../../data/shorten.js";
import { agentErrors, agentPassed, LEADERBOARD, LEADERBOARD_KEY, misses } from "../agent-wording.js";
import { count } from "../figures.js";
import { dotted } from "../wording.js";
import { heatCell } from "./input-chart.js";
import { column, html, type Markup, sentences, table } from "./markup.js";
import type { TrialData } from "./trial-data.js";

/** An agent's results, with the cases as its own run worded them. */
interface Entrant extends AgentReport {
  instructions: Map<string, string>;
}

const LONGEST_INSTRUCTION = 120;

/** An agent suite's leaderboard, heat map and failures. Several runs of it share one leaderboard and one map. */
export function agentSection(name: string, runs: { run: string; suite: AgentSuiteReport }[], data: TrialData): Markup {
  const entrants = runs.flatMap(({ run, suite }) => {
    const instructions = new Map(suite.cases.map((one) => [one.name, one.instruction]));
    return suite.agents.map((agent) => ({ ...agent, agent: dotted([run, agent.agent]), instructions }));
  });
  const cases = new Map(entrants.flatMap(({ instructions }) => [...instructions]));
  const failed = entrants.flatMap(failures);
  return html`<section><h2>${name} <small>${dotted([count(cases.size, "case"), runs[0]?.suite.file ?? ""])}</small></h2>
<h3>Leaderboard <small>choose a heading to sort</small></h3>${leaderboard(name, entrants)}${sentences([LEADERBOARD_KEY], "facts")}
<h3>Cases <small>trials passed; choose a cell for its transcripts</small></h3>${heatMap(name, cases, entrants, data)}
${failed.length > 0 && html`<h3>Failed expectations</h3>${failed}`}</section>`;
}

function leaderboard(name: string, entrants: Entrant[]): Markup {
  const head = ["agent", ...LEADERBOARD.map(({ heading }) => heading)].map(
    (heading) => html`<th scope="col"><button type="button" data-sort>${heading}</button></th>`,
  );
  const rows = entrants.map((agent) => [
    html`<th scope="row" data-value="${agent.agent}">${agent.agent}${sentences([agentErrors(agent.trials)], "facts")}</th>`,
    ...LEADERBOARD.map(({ heading, text, value }) => {
      const bar = heading === "accuracy" && agent.accuracy && intervalBar(agent.accuracy);
      return html`<td data-value="${value(agent)}">${text(agent)}${bar}</td>`;
    }),
  ]);
  return table(`${name}: leaderboard`, "leaderboard", head, rows);
}

function heatMap(name: string, cases: Map<string, string>, entrants: Entrant[], data: TrialData): Markup {
  const columns = entrants.map((agent) => ({ agent, byName: new Map(agent.cases.map((one) => [one.case, one])) }));
  const rows = [...cases].map(([caseName, instruction]) => [
    html`<th scope="row">${caseName}${sentences([shorten(instruction, LONGEST_INSTRUCTION)], "facts")}</th>`,
    ...columns.map(({ agent, byName }) => {
      const one = byName.get(caseName);
      return one ? caseCell(name, agent, one, data) : html`<td class="empty">not run</td>`;
    }),
  ]);
  return table(`${name}: cases by agents`, "heat", ["case", ...entrants.map(({ agent }) => agent)].map(column), rows);
}

function caseCell(
  suite: string,
  agent: Entrant,
  { case: name, trials, results }: AgentCaseReport,
  data: TrialData,
): Markup {
  const summary = dotted([`passed ${agentPassed(trials)}`, agentErrors(trials)]);
  const instruction = agent.instructions.get(name) ?? "";
  const href = data.add({ place: dotted([suite, name]), name: agent.agent, summary, instruction, results });
  return heatCell(trials.pass / attempts(trials), agentPassed(trials), `${agent.agent} on ${name}`, href);
}

/** A rate as a dot on a scale from 0 to 1, with its interval as a band. */
function intervalBar({ rate, low, high }: { rate: number; low: number; high: number }): Markup {
  const at = (share: number): string => `${(share * 100).toFixed(1)}%`;
  return html`<span class="bar" aria-hidden="true" style="--low:${at(low)};--high:${at(high)};--rate:${at(rate)}"></span>`;
}

function failures({ agent, cases }: Entrant): Markup[] {
  const items = cases.flatMap((one) => {
    const why = sentences(misses(one), "why");
    return why ? html`<dt>${one.case} <small>passed ${agentPassed(one.trials)}</small></dt><dd>${why}</dd>` : [];
  });
  if (items.length === 0) return [];
  return [
    html`<details class="card"><summary>${agent} <small>${count(items.length, "case")} did not always pass</small></summary>
<dl>${items}</dl></details>`,
  ];
}
