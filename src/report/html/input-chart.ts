import { groupBy } from "../../data/group-by.js";
import { shorten } from "../../data/shorten.js";
import { sum } from "../../data/sum.js";
import { pointsOf, ran, type Trial, tally } from "../../verdict/trial.js";
import { count, percent } from "../figures.js";
import type { CaseReport } from "../report.js";
import { outOf, unsettled } from "../wording.js";
import { column, html, type Markup, table } from "./markup.js";

const FIRST_ROWS = 8;

/** A candidate's trials, or the control's, with the address at which they open. */
export interface ChartSide {
  name: string;
  href: string;
  results: Trial[];
}

/** A link that is the greener the more of some trials passed, and says so without colour too. */
export function heatCell(rate: number, text: string, label: string, href: string): Markup {
  const sign = rate === 1 ? "✓" : rate === 0 ? "✗" : rate > 0 ? "◐" : "?";
  return html`<td><a href="${href}" ${rate >= 0 && html`style="--rate:${Math.round(rate * 100)}%"`}
aria-label="${label}: ${text}">${sign} ${text}</a></td>`;
}

/** The inputs on which a trial did not pass, by candidate. Those with `flags` come first, then those that most models fail. */
export function inputChart(
  name: string,
  cases: CaseReport[],
  answerers: ChartSide[],
  flags: Map<string, string>,
): Markup | false {
  const columns = answerers.map((one) => ({ ...one, byCase: groupBy(one.results, (trial) => trial.case) }));
  const inputs = cases.map((one) => {
    const cells = columns.map(({ byCase }) => byCase.get(one.id) ?? []);
    const rates = cells.map(rateOf).filter((rate) => rate >= 0);
    const { error, unscored } = tally(cells.flat());
    const isAlways = rates.length > 1 && rates.every((rate) => rate === 0);
    const flag = flags.get(one.id) ?? (isAlways && "always fails");
    return { one, cells, flag, failures: sum(rates.map((rate) => 1 - rate)), isOpen: error + unscored > 0 };
  });
  const failing = inputs
    .filter(({ failures }) => failures > 0)
    .sort((a, b) => Number(flags.has(b.one.id)) - Number(flags.has(a.one.id)) || b.failures - a.failures);
  const open = inputs.filter(({ failures, isOpen }) => failures === 0 && isOpen);
  if (failing.length + open.length === 0) return false;

  const rows = [...failing, ...open].map(({ one, cells, flag }) => [
    html`<th scope="row">${one.baseline} ${flag && html`<span class="badge not-comparable">${flag}</span>`}<p class="facts">${hint(one)}</p></th>`,
    ...columns.map(({ name, href }, at) =>
      cell(cells[at] ?? [], `${name} on ${one.baseline}`, `${href}&${new URLSearchParams({ input: one.id })}`),
    ),
  ]);
  const clean = inputs.length - rows.length;
  const counts = [
    failing.length > 0 && `${count(failing.length, "input")} with a failure`,
    open.length > 0 && `${count(open.length, "input")} with only an error or no score`,
    clean > 0 && `${count(clean, "input")} that always passed`,
  ];
  return html`<h4>${name} <small>${counts.filter(Boolean).join(", ")}</small></h4>
${table(`${name}: inputs by candidates`, "heat", ["input", ...columns.map((one) => one.name)].map(column), rows, FIRST_ROWS)}`;
}

function cell(results: Trial[], label: string, href: string): Markup {
  const [trials, rate] = [tally(results), rateOf(results)];
  if (ran(trials) === 0) return html`<td class="empty">not tried</td>`;
  const score = rate > trials.pass / (trials.pass + trials.fail) ? percent(rate) : outOf(trials);
  return heatCell(rate, [rate >= 0 && score, unsettled(trials)].filter(Boolean).join(", "), label, href);
}

/** The mean score, or `NaN` if there is none. */
function rateOf(trials: Trial[]): number {
  const points = trials.flatMap((trial) => pointsOf(trial) ?? []);
  return sum(points) / points.length;
}

function hint({ reference }: CaseReport): string {
  return `recorded: ${shorten(JSON.stringify(reference), 60)}`;
}
