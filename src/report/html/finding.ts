import { rateWithInterval } from "../agent-wording.js";
import type { Finding } from "../report.js";
import * as say from "../wording.js";
import { html, type Markup } from "./markup.js";

/** A verdict with its passes and its cost, as it stands in a cell. */
export function findingSummary(finding: Finding): Markup {
  const { verdict, passRate } = finding;
  const counts = say.dotted([
    say.labelled("passed", say.passed(finding)),
    say.labelled("control", say.controlled(finding)),
  ]);
  return html`<p><span class="badge ${verdict}"><span aria-hidden="true">${say.SIGNS[verdict]}</span> ${say.VERDICTS[verdict]}</span></p>
<p class="cost">${say.costChange(finding)} <small>${say.dotted(["per run", say.crossHarness(finding)])}</small></p>
<p class="counts">${counts}</p>${passRate && intervalBar(passRate)}`;
}

/** A rate as a dot on a scale from 0 to 1, with its interval as a band. */
export function intervalBar(interval: { rate: number; low: number; high: number }): Markup {
  const at = (rate: number): string => `${(rate * 100).toFixed(1)}%`;
  const name = `Pass rate ${rateWithInterval(interval)}`;
  return html`<span class="bar" role="img" aria-label="${name}" title="${name}"
style="--low:${at(interval.low)};--high:${at(interval.high)};--rate:${at(interval.rate)}"></span>`;
}
