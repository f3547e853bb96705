import { groupBy } from "../../data/group-by.js";
import { shorten } from "../../data/shorten.js";
import { sum } from "../../data/sum.js";
import { pointsOf, ran, type Tally, type Trial, tally } from "../../verdict/trial.js";
import { count, percent } from "../figures.js";
import type { CaseReport, StepReport } from "../report.js";
import { outOf } from "../wording.js";
import { column, html, type Markup, table } from "./markup.js";
import type { Shown } from "./verdicts.js";

const MOST_ROWS = 8;

/** A button that is the greener the more of some trials passed, and says so without colour too. */
export function heatButton(trials: Tally, rate: number, label: string, opener: Markup, text = outOf(trials)): Markup {
  const sign = rate === 1 ? "✓" : rate === 0 ? "✗" : rate > 0 ? "◐" : "?";
  return html`<td><button ${opener} ${rate >= 0 && html`style="--rate:${Math.round(rate * 100)}%"`}
aria-label="${label}">${sign} ${text}</button></td>`;
}

/** The inputs on which trials failed, by candidate. Those that fail for most models come first. */
export function inputChart(
  name: string,
  study: Pick<StepReport, "cases" | "controls">,
  shown: Shown[],
): Markup | false {
  const [first] = shown;
  if (!first) return false;
  const again = study.controls.flatMap(({ results }) => results);
  const columns = [
    ...shown.map(({ name, finding, opener }) => ({ name, opener, results: finding.results })),
    ...(again.length > 0
      ? [{ name: "the recorded model, asked again", opener: html`${first.opener} data-again`, results: again }]
      : []),
  ].map((one) => ({ ...one, byCase: groupBy(one.results, (trial: Trial) => trial.case) }));
  const rateOf = (trials: Trial[]): number => {
    const points = trials.flatMap((trial) => pointsOf(trial) ?? []);
    return sum(points) / points.length;
  };
  const inputs = study.cases.map((one) => {
    const cells = columns.map(({ byCase }) => byCase.get(one.id) ?? []);
    const rates = cells.map(rateOf).filter((rate) => rate >= 0);
    return {
      one,
      cells,
      failures: rates.reduce((sum, rate) => sum + 1 - rate, 0),
      always: rates.length > 1 && rates.every((rate) => rate === 0),
    };
  });
  const failing = inputs.filter(({ failures }) => failures > 0).sort((a, b) => b.failures - a.failures);
  if (failing.length === 0) return false;

  const rows = failing.slice(0, MOST_ROWS).map(({ one, cells, always }) => [
    html`<th scope="row">${one.baseline} ${always && html`<span class="badge not-comparable">always fails</span>`}<p class="facts">${hint(one)}</p></th>`,
    ...columns.map(({ name, opener }, at) => {
      const [trials, rate] = [tally(cells[at] ?? []), rateOf(cells[at] ?? [])];
      if (ran(trials) === 0) return html`<td class="empty">not tried</td>`;
      const score = rate > trials.pass / (trials.pass + trials.fail) ? percent(rate) : undefined;
      const label = `${name} on ${one.baseline}: ${score ? `scored ${score}` : `passed ${outOf(trials)}`}`;
      return heatButton(trials, rate, label, html`${opener} data-case="${study.cases.indexOf(one)}"`, score);
    }),
  ]);
  const rest = [
    failing.length > MOST_ROWS && `${count(failing.length - MOST_ROWS, "more input")} had a failure.`,
    inputs.length > failing.length && `${count(inputs.length - failing.length, "input")} had none.`,
  ];
  return html`<h4>${name} <small>${rest.filter(Boolean).join(" ")}</small></h4>
${table(`${name}: inputs by candidates`, "heat", ["input", ...columns.map((one) => one.name)].map(column), rows)}`;
}

function hint({ reference }: CaseReport): string {
  return `recorded: ${shorten(JSON.stringify(reference), 60)}`;
}
