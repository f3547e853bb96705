import { challengeLines } from "../explain.js";
import { count, percent } from "../figures.js";
import type { CaseReport, Finding } from "../report.js";
import { groupLine } from "../where-it-fails.js";
import * as say from "../wording.js";
import type { ChartSide } from "./input-chart.js";
import { html, type Markup, sentences } from "./markup.js";

type ShownVerdict = ChartSide & { finding: Finding };

/** A step, or a rerun of the workflow, with its verdicts. */
export interface Group {
  heading: string;
  about: string;
  cases: CaseReport[];
  shown: ShownVerdict[];
  control?: ChartSide;
}

/** A verdict's sign and name. */
export function badge({ verdict }: Finding): Markup {
  return html`<span class="badge ${verdict}"><span aria-hidden="true">${say.SIGNS[verdict]}</span> ${say.VERDICTS[verdict]}</span>`;
}

/** Every verdict, with its gap and interval drawn against the margin. All share one scale. */
export function verdictChart(groups: Group[], margin: number): Markup {
  const gaps = groups.flatMap(({ shown }) => shown.flatMap(({ finding }) => finding.gap ?? []));
  const to = Math.max(margin * 2, ...gaps.map(({ high }) => high)) * 1.03 || 1;
  const from = Math.max(-to / 2, Math.min(-to / 12, ...gaps.map(({ low }) => low)));
  const at = (gap: number): string => `${(Math.max(0, (gap - from) / (to - from)) * 100).toFixed(1)}%`;
  const points = (gap: number): string => percent(gap).replace("%", "");

  const line = ({ name, finding, href }: ShownVerdict, heading: string): Markup => {
    const { gap, verdict, results } = finding;
    const trials = results.filter(({ outcome }) => outcome !== "skipped").length;
    const checks = [...(finding.failureGroups ?? []).map(groupLine), ...challengeLines(finding)];
    const why = [...new Set([...say.reasons(finding, false), ...checks])];
    const rest = [...finding.explanation.filter((one) => !why.includes(one)), ...say.facts(finding)];
    const track =
      gap &&
      html`<div class="track" aria-hidden="true" style="--low:${at(gap.low)};--high:${at(gap.high)};--at:${at(gap.estimate)}"><i></i></div>`;
    return html`<div class="verdict ${verdict}"><div><b>${name}</b><p>${badge(finding)} <small>${say.dotted(say.figures(finding))}</small></p></div>
<div>${track}<small>${say.gapLine(finding)}</small></div>
<div class="more">${sentences(why, "why")}<details><summary>Evidence</summary>${sentences(rest, "facts")}</details>
${trials > 0 && html`<a href="${href}">See ${count(trials, "trial")}<span class="unseen"> of ${heading} on ${name}</span></a>`}</div></div>`;
  };
  const axis =
    gaps.length > 0 &&
    html`<div class="axis" aria-hidden="true"><span style="right:calc(100% - var(--zero) - .3em)">0</span><span style="left:calc(var(--margin) - .5em)">${points(margin)}: the margin</span><span style="right:0">${points(Math.min(to, 1))}</span></div>`;
  const cards = groups.map(
    ({
      heading,
      about,
      shown,
      control,
    }) => html`<div class="card"><div class="verdict head"><h4>${heading} <small>${about} ${control && html`<a href="${control.href}">Recorded model's trials<span class="unseen"> of ${heading}</span></a>`}</small></h4>${shown.length > 0 && axis}</div>
${shown.map((one) => line(one, heading))}</div>`,
  );
  const key =
    gaps.length > 0 &&
    "points behind the recorded model; a candidate is comparable once its whole bar is inside the margin";
  return html`<h3>Verdicts <small>${key}</small></h3><div class="verdicts" style="--zero:${at(0)};--margin:${at(margin)}">${cards}</div>`;
}
