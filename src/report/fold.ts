import { groupBy } from "../data/group-by.js";
import type { Receipt } from "../model/receipt.js";
import { orderAgreement } from "../scoring/judge/judge.js";
import { type Entry, type SuiteHeader, studiesOf } from "../study/log.js";
import { assess, inOrder, isComplete, plainResult } from "../verdict/assess.js";
import { holdsAndPays } from "../verdict/plan.js";
import { purchases } from "../verdict/purchases.js";
import type { Arm, Study } from "../verdict/study.js";
import { advise } from "./advice.js";
import { explain } from "./explain.js";
import type { ControlReport, Finding, StepReport, SuiteReport, WorkflowReport } from "./report.js";

/** A suite's report, and whether every trial that it planned has a result. */
export interface FoldedSuite {
  suite: SuiteReport;
  complete: boolean;
}

/** Turns what a suite took down into verdicts, costs and advice. */
export function foldSuite(file: string, header: SuiteHeader, entries: Entry[]): FoldedSuite {
  const { name, baselines, margin, gate, dryRun, runCost } = header;
  const studies = studiesOf(entries).map((study) => (dryRun ? { ...study, arms: [] } : study));
  const steps = studies.flatMap((study) => stepReport(study, margin));
  const reruns = studies.flatMap((study) => workflowReports(study, margin));
  const workflow = reruns.find(holdsAndPays) ?? reruns[0] ?? null;
  const attempts = reruns.filter((rerun) => rerun !== workflow);
  const complete = studies.every((study) => study.arms.every((arm) => isComplete(study, arm, margin)));
  return {
    complete,
    suite: {
      name,
      file,
      baselines,
      margin,
      gate,
      dryRun,
      estimate: entries.find((entry) => entry.kind === "estimate")?.estimate ?? null,
      judges: judges([...steps.flatMap((step) => [...step.candidates, ...step.controls]), ...withControls(reruns)]),
      steps,
      workflow,
      attempts,
      advice: dryRun || !complete ? "" : advise({ steps, workflow, attempts, runCost }),
      notes: [...new Set(entries.flatMap((entry) => (entry.kind === "note" ? [entry.text] : [])))],
      spend: spend(entries.flatMap((entry) => (entry.kind === "receipts" ? entry.receipts : []))),
    },
  };
}

/** One arm's verdict, explained. */
function finding(study: Study, arm: Arm, margin: number): Finding {
  const { results, ...assessment } = assess(study, arm, margin);
  return { ...assessment, explanation: explain(study, arm, margin, { ...assessment, results }), results };
}

function stepReport(study: Study, margin: number): StepReport[] {
  const { subject, cases, trialsPerCase, arms } = study;
  if (subject.kind !== "step") return [];
  const { step, models, available, untestable } = subject;
  const candidates = arms.map((arm) => ({ model: arm.name, ...finding(study, arm, margin) }));
  return [{ step, models, candidates, available, trialsPerCase, untestable, cases, controls: controls(study) }];
}

function workflowReports(study: Study, margin: number): WorkflowReport[] {
  const { subject, cases, arms } = study;
  if (subject.kind !== "workflow") return [];
  return arms.map((arm) => {
    const liveSteps = new Set(inOrder(study, study.results.get(arm.name) ?? []).flatMap((one) => one.liveSteps ?? []));
    const { swaps, script } = subject;
    const found = finding(study, arm, margin);
    const untried = Object.keys(swaps).find((step) => (step === "*" ? liveSteps.size === 0 : !liveSteps.has(step)));
    if (untried !== undefined && found.verdict === "comparable") {
      found.verdict = "inconclusive";
      found.explanation = [
        `no rerun reached ${untried}, so its model was never tried: record a run that does, or leave it out`,
      ];
    }
    return {
      swaps,
      script: script?.path,
      changedSteps: script && [
        ...new Set([...script.changedSteps, ...[...liveSteps].filter((step) => !script.probedSteps.includes(step))]),
      ],
      liveSteps: [...liveSteps],
      ...found,
      cases,
      controls: controls(study),
    };
  });
}

function controls(study: Study): ControlReport[] {
  return [...study.controls].flatMap(([judge, control]) =>
    "results" in control ? [{ judge, results: inOrder(study, control.results).map(plainResult) }] : [],
  );
}

function withControls(reruns: WorkflowReport[]): Pick<Finding, "results">[] {
  return reruns.flatMap((rerun) => [rerun, ...rerun.controls]);
}

function judges(scored: Pick<Finding, "results">[]): SuiteReport["judges"] {
  const judgements = scored.flatMap(({ results }) => results.flatMap(({ judgement }) => judgement ?? []));
  return [...groupBy(judgements, ({ model, rubric }) => `${model}\n${rubric}`).values()].map((own) => ({
    model: own[0].model,
    rubric: own[0].rubric,
    ...orderAgreement(own.flatMap(({ votes }) => votes)),
  }));
}

/** One purchase can serve several trials, and counts once. */
function spend(receipts: Receipt[]): SuiteReport["spend"] {
  const distinct = [...groupBy(receipts, ({ key }) => key).values()].map(([first]) => first);
  const ages = distinct.flatMap(({ ageDays }) => ageDays ?? []);
  return {
    ...purchases(distinct.filter(({ ageDays }) => ageDays === undefined)),
    reused: ages.length,
    oldestDays: ages.length > 0 ? ages.reduce((oldest, age) => Math.max(oldest, age)) : null,
  };
}
