import { groupBy } from "../../data/group-by.js";
import { tallyInputs } from "../../verdict/by-input.js";
import { meanOf } from "../../verdict/comparison.js";
import { pointsOf } from "../../verdict/trial.js";
import { percent } from "../figures.js";
import { stepScope, suiteNotes } from "../notes.js";
import type { Finding, StepReport, SuiteReport } from "../report.js";
import * as say from "../wording.js";
import { atAGlance } from "./at-a-glance.js";
import { cascadeChart } from "./cascade-chart.js";
import { inputChart } from "./input-chart.js";
import { html, type Markup, sentences } from "./markup.js";
import { moneyChart } from "./money-chart.js";
import type { TrialData } from "./trial-data.js";
import { type Group, verdictChart } from "./verdicts.js";

const CONTROL = "the recorded model, asked again";

/** One suite: the advice, the charts and the small print. `run` names it among several runs. */
export function suiteSection(suite: SuiteReport, run: string, data: TrialData): Markup {
  function group(
    heading: string,
    about: string,
    { cases, controls }: Pick<StepReport, "cases" | "controls">,
    findings: [name: string, Finding][],
  ): Group {
    const of = { place: say.dotted([run, suite.name, heading]), study: data.share(cases) };
    const shown = findings.map(([name, finding]) => {
      const { verdict, results } = finding;
      const summary = say.dotted([say.VERDICTS[verdict], ...say.figures(finding)]);
      return { name, finding, results, href: data.add({ ...of, name, summary, who: "Candidate", results }) };
    });
    // Each judge has a copy of the control's trials. Those that it did not judge are the same in all.
    const copies = groupBy(
      controls.flatMap(({ results }) => results),
      (trial) => JSON.stringify([trial.case, trial.trial, trial.judgement?.model]),
    );
    const results = [...copies.values()].map(([first]) => first);
    if (results.length === 0) return { heading, about, cases, shown };
    const inputs = tallyInputs(groupBy(results, (trial) => trial.case).values());
    const score = `scored ${percent(meanOf(results.flatMap((trial) => pointsOf(trial) ?? [])))}`;
    const hasCredit = [{ results }, ...shown].some(say.earnsPartCredit);
    const summary = `It ${hasCredit ? score : say.passedOf(inputs, "inputs")}. This shows how much the recorded model differs from its own recording.`;
    const href = data.add({ ...of, name: CONTROL, summary, who: "Asked again", results });
    return { heading, about, cases, shown, control: { name: CONTROL, href, results } };
  }

  const plans = say.plans(suite).map(({ heading, plan }) => group(heading, "", plan, [[say.planName(plan), plan]]));
  const steps = suite.steps.map((step) =>
    group(
      step.name ?? step.step,
      stepScope(step),
      step,
      step.candidates.map((finding) => [finding.model, finding]),
    ),
  );
  const groups = suite.dryRun ? [] : [...plans, ...steps];
  const inputs = groups.flatMap(
    ({ heading, cases, shown, control }) =>
      inputChart(heading, cases, control ? [...shown, control] : shown, new Map(shown.flatMap(flagged))) || [],
  );
  const about = say.dotted([run, say.recordedRuns(suite), suite.dryRun && "dry run", suite.file]);
  return html`<section><h2>${suite.name} <small>${about}</small></h2>
${suite.advice && html`<div class="card advice"><p>${suite.advice}</p>${atAGlance(suite)}${sentences(say.actions(suite), "why")}</div>`}
${groups.length > 0 && [verdictChart(groups, suite.margin), moneyChart(suite), suite.steps.map((step) => cascadeChart(step, suite.margin))]}
${inputs.length > 0 && html`<h3>Inputs that fail <small>trials passed; choose a cell to see the answers</small></h3>${inputs}`}
<h3>Notes</h3>${sentences(suiteNotes(suite, true), "notes")}</section>`;
}

/** The cases that a verdict turns on: the broken inputs of a guard, or the challenges that were missed. */
function flagged({ finding: { broken = [], cause } }: { finding: Finding }): [id: string, flag: string][] {
  return cause?.kind === "challenge" ? cause.cases.map((id) => [id, "missed"]) : broken.map((id) => [id, "broken"]);
}
