import { groupBy } from "../../data/group-by.js";
import type { Finding, SuiteReport } from "../report.js";
import { dotted, figures, gapLine, planName } from "../wording.js";
import { column, html, type Markup, table } from "./markup.js";
import { badge } from "./verdicts.js";

/** The verdicts of one suite in several runs: a row for each plan and for each step on a candidate, a column a run. */
export function sideBySide(name: string, runs: { run: string; suite: SuiteReport }[]): Markup {
  const entries = runs.flatMap(({ suite }, place) => findings(suite).map((entry) => ({ ...entry, place })));
  const rows = [...groupBy(entries, ({ what, on }) => JSON.stringify([what, on])).values()].map((row) => [
    html`<th scope="row">${row[0].what} <small>${row[0].on}</small></th>`,
    ...runs.map((_, place) => {
      const finding = row.find((entry) => entry.place === place)?.finding;
      return finding
        ? html`<td>${badge(finding)}<p>${dotted(figures(finding))}</p><small>${gapLine(finding)}</small></td>`
        : html`<td class="empty">not tried</td>`;
    }),
  ]);
  const head = ["step and candidate", ...runs.map(({ run }) => run)].map(column);
  return html`<section><h2>${name} <small>runs side by side</small></h2>${table(`${name}: runs side by side`, "grid", head, rows)}</section>`;
}

function findings({ workflow, steps, dryRun }: SuiteReport): { what: string; on: string; finding: Finding }[] {
  if (dryRun) return [];
  return [
    ...(workflow ? [{ what: "Whole workflow", on: planName(workflow), finding: workflow }] : []),
    ...steps.flatMap(({ step, name = step, candidates }) =>
      candidates.map((finding) => ({ what: name, on: finding.model, finding })),
    ),
  ];
}
