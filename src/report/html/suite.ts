import { stepScope, suiteNotes } from "../notes.js";
import type { Finding, SuiteReport } from "../report.js";
import * as say from "../wording.js";
import { cascadeChart } from "./cascade-chart.js";
import { inputChart } from "./input-chart.js";
import { html, type Markup, sentences } from "./markup.js";
import { moneyChart } from "./money-chart.js";
import type { TrialData } from "./trial-data.js";
import { type Shown, verdictChart } from "./verdicts.js";

/** One suite: the advice, the charts and the small print. `run` names it among several runs. */
export function suiteSection(suite: SuiteReport, run: string, data: TrialData): Markup {
  const show = (heading: string, name: string, finding: Finding, shared: number): Shown => {
    const summary = say.dotted([say.VERDICTS[finding.verdict], ...say.figures(finding)]);
    return {
      name,
      finding,
      opener: data.opener({ title: `${heading}: ${name}`, summary, shared, results: finding.results }),
    };
  };
  const plans = say.plans(suite).map(({ heading, plan }) => {
    return { heading, about: "", study: plan, shown: [show(heading, say.planName(plan), plan, data.share(plan))] };
  });
  const steps = suite.steps.map((study) => {
    const [heading, shared] = [study.name ?? study.step, data.share(study)];
    const shown = study.candidates.map((finding) => show(heading, finding.model, finding, shared));
    return { heading, about: stepScope(study), study, shown };
  });
  const groups = suite.dryRun ? [] : [...plans, ...steps];
  const inputs = groups.flatMap(({ heading, study, shown }) => inputChart(heading, study, shown) || []);
  const about = say.dotted([run, say.recordedRuns(suite), suite.dryRun && "dry run", suite.file]);
  return html`<section><h2>${suite.name} <small>${about}</small></h2>
${suite.advice && html`<div class="card advice"><p>${suite.advice}</p>${sentences(say.actions(suite), "why")}</div>`}
${groups.length > 0 && [verdictChart(groups, suite.margin), moneyChart(suite), suite.steps.map((step) => cascadeChart(step, suite.margin))]}
${inputs.length > 0 && html`<h3>Inputs that fail <small>trials passed; choose a cell to see the answers</small></h3>${inputs}`}
<h3>Notes</h3>${sentences(suiteNotes(suite, true), "notes")}</section>`;
}
