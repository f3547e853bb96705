import { count } from "../figures.js";
import type { Finding, StepReport, SuiteReport } from "../report.js";
import * as say from "../wording.js";
import { costChart } from "./chart.js";
import { findingSummary } from "./finding.js";
import { column, html, type Markup, sentences, table } from "./markup.js";
import type { TrialData } from "./trial-data.js";

/** One suite: the advice and the plan, the grid, the charts and the small print. `run` names it among several runs. */
export function suiteSection(suite: SuiteReport, run: string, data: TrialData): Markup {
  const charts = suite.dryRun ? [] : suite.steps.filter((step) => step.candidates.length > 0).map(costChart);
  const plans = say.plans(suite).map(({ heading, plan }) => {
    const title = `${heading}: ${say.planName(plan)}`;
    return html`<div class="card plan finding ${plan.verdict}"><h3>${heading} <small>${say.planName(plan)}</small></h3>
<div>${findingSummary(plan)}</div><div>${evidence(plan, title, data.share(plan), data)}</div></div>`;
  });
  const about = say.dotted([run, count(suite.baselines, "baseline"), suite.dryRun && "dry run", suite.file]);
  return html`<section><h2>${suite.name} <small>${about}</small></h2>
${suite.advice && html`<p class="advice">${suite.advice}</p>`}${plans}
${suite.steps.length > 0 && html`<h3>Steps</h3>${grid(suite, data)}`}
${
  charts.length > 0 &&
  html`<h3>Cost against pass rate <small>up and to the left is better; whiskers are 95% intervals</small></h3>
<div class="charts">${charts}</div>`
}
<h3>Notes</h3>${sentences([...say.smallPrint(suite), ...suite.notes], "notes")}</section>`;
}

function grid({ name, steps, dryRun }: SuiteReport, data: TrialData): Markup {
  const models = dryRun ? [] : [...new Set(steps.flatMap((step) => step.candidates.map(({ model }) => model)))];
  const rows = steps.map((step) => {
    const shared = data.share(step);
    const cells = models.map((model) => {
      const finding = step.candidates.find((candidate) => candidate.model === model);
      if (!finding) return html`<td class="empty">not tried</td>`;
      return html`<td class="finding ${finding.verdict}">${findingSummary(finding)}
${evidence(finding, `${step.name ?? step.step} on ${model}`, shared, data)}</td>`;
    });
    return [stepHeading(step), ...cells];
  });
  return table(`${name}: steps by candidates`, "grid", ["step", ...models].map(column), rows);
}

function stepHeading(step: StepReport): Markup {
  return html`<th scope="row">${step.name ?? step.step}${sentences([say.stepScope(step), ...say.untestable(step)], "facts")}</th>`;
}

function evidence(finding: Finding, title: string, shared: number, data: TrialData): Markup {
  const summary = say.dotted([say.VERDICTS[finding.verdict], ...say.figures(finding)]);
  const results = finding.results.filter(({ outcome }) => outcome !== "skipped");
  const button =
    results.length > 0 &&
    html`<button ${data.opener({ title, summary, shared, results })}>See ${count(results.length, "trial")}<span class="unseen"> of ${title}</span></button>`;
  return html`${sentences(finding.explanation, "why")}${sentences(say.facts(finding), "facts inline")}${button}`;
}
