import { groupBy } from "../data/group-by.js";
import { PRICE_DATE } from "../model/money/prices.js";
import { orderAgreement } from "../scoring/judge/judge.js";
import { type Loosening, latest } from "../scoring/loosening/loosening.js";
import { type Entry, type SuiteHeader, studyOf } from "../study/log/log.js";
import { assess, inOrder } from "../verdict/assess.js";
import { withLikelyRuns } from "../verdict/more-runs.js";
import { holdsAndPays } from "../verdict/plan.js";
import { likelyOf, together } from "../verdict/purchases.js";
import { standingsOf } from "../verdict/standings.js";
import { casesWithin, type Study, slotKey, Trials } from "../verdict/study.js";
import type { Trial } from "../verdict/trial.js";
import { advise } from "./advice.js";
import { cascadeNotes } from "./cascade-wording.js";
import { explain, whyNotRun } from "./explain.js";
import type { CaseReport, ControlReport, Finding, StepReport, SuiteReport, WorkflowReport } from "./report.js";
import { agreementOf } from "./review-wording.js";
import { costOf, spendOf } from "./spend.js";

/** All that one suite took down. It has `lost` some of it if a test did not run to its end. */
export interface SuiteLog {
  file: string;
  header: SuiteHeader;
  entries: Entry[];
  lost?: boolean;
}

/** A suite's report, and whether every trial that its verdicts need is there. */
export interface FoldedSuite {
  suite: SuiteReport;
  complete: boolean;
}

/** A study with its verdicts. */
interface Folded {
  study: Study;
  optional?: boolean;
  standings: ReturnType<typeof standingsOf>;
  findings: Finding[];
  cases: CaseReport[];
  controls: ControlReport[];
  loosened?: Loosening[];
}

/** Turns a suite's log into verdicts, costs and advice. `estimated` holds what earlier suites' estimates have counted. */
export function foldSuite({ file, header, entries, lost }: SuiteLog, estimated = new Set<string>()): FoldedSuite {
  const { name, baselines, runCost, budget, margin, gate, dryRun } = header;
  const byStudy = groupBy(entries, studyOf);
  // A study that was taken up again counts in its last form.
  const opened = new Map(entries.flatMap((entry) => (entry.kind === "study" ? [[entry.study.id, entry]] : [])));
  const studies = [...opened].map(([id, entry]) => foldStudy(entry, byStudy.get(id) ?? [], lost));
  const complete = !lost && studies.every(({ standings }) => standings.every((standing) => "verdict" in standing));
  const notRun = studies.filter(
    ({ optional, findings }) => optional && findings[0]?.inputs === 0 && findings[0].results.length === 0,
  );
  const steps = studies
    .flatMap(stepReport)
    .map((step) => (dryRun ? { ...step, candidates: [], controls: [], cases: [] } : step));
  const reruns = dryRun ? [] : studies.filter((study) => !notRun.includes(study)).flatMap(workflowReport);
  const workflow = reruns.findLast(holdsAndPays) ?? reruns[0] ?? null;
  const attempts = reruns.filter((rerun) => rerun !== workflow);
  const stopped = dryRun ? undefined : notRun[0]?.findings[0]?.cause;
  const receipts = entries.flatMap((entry) => (entry.kind === "receipts" ? entry.receipts : []));
  const notes = [
    ...entries.flatMap((entry) => (entry.kind === "note" ? [entry.text] : [])),
    ...(stopped
      ? [
          `${workflow ? "The search for the swap to blame stopped" : "The whole workflow was not rerun"}: ${whyNotRun(stopped)}`,
        ]
      : []),
    ...steps.flatMap((step) => (header.cascades === undefined ? [] : cascadeNotes(step, header.cascades))),
    ...(dryRun ? studies.flatMap(dryRunNotes) : []),
  ];
  return {
    complete,
    suite: {
      name,
      file,
      baselines,
      traced: header.scripted || header.app ? undefined : true,
      runCost,
      pricedOn: PRICE_DATE.slice(0, 10),
      margin,
      gate,
      dryRun,
      estimate: estimateOf(entries, estimated),
      judges: judges([
        ...steps.flatMap((step) => [...step.candidates, ...step.controls]),
        ...reruns.flatMap((one) => [one, ...one.controls]),
      ]),
      steps,
      workflow,
      attempts,
      unconfirmed: workflow ? undefined : stopped,
      ...(dryRun || !complete
        ? { advice: "" }
        : advise({ header, steps, workflow, attempts, evalCost: costOf(receipts) })),
      notes: [...new Set(notes)],
      spend: {
        ...spendOf(receipts),
        budget: budget && { ...budget, usd: Number.isFinite(budget.usd) ? budget.usd : null },
      },
    },
  };
}

function foldStudy({ study, optional }: Extract<Entry, { kind: "study" }>, entries: Entry[], lost?: boolean): Folded {
  const trials = new Trials();
  for (const entry of entries)
    if (entry.kind === "trial") (entry.step ? trials.within(entry.step) : trials).add(entry.side, entry.trial);
  const texts = new Map(entries.flatMap((entry) => (entry.kind === "case" ? [[entry.id, entry] as const] : [])));
  const cases = casesWithin(study).flatMap(({ id, baseline, file, label, input, recorded }) => {
    const { task, conversation, reference = null } = texts.get(id) ?? {};
    return task === undefined ? [] : [{ id, baseline, file, label, input, task, conversation, reference, recorded }];
  });
  const standings = standingsOf(study, trials).map((standing): typeof standing => {
    const { candidate } = standing.comparison;
    // A trial by hand that was lost may have been any candidate's.
    const round = { candidate, role: "candidate" as const, slots: [] };
    return lost && study.rules.byHand ? { comparison: standing.comparison, round } : standing;
  });
  const findings = standings.map((standing) => {
    const assessment = withLikelyRuns(standing.comparison, assess(standing));
    return {
      ...assessment,
      ...explain(standing.comparison, assessment),
      results: assessment.results.map(shown),
    };
  });
  const controls = [...groupBy(standings, ({ comparison }) => comparison.candidate.judge)].flatMap(([judge, own]) => {
    const asked = own.flatMap(({ comparison }) => inOrder(comparison, "control"));
    const results = [...new Map(asked.map((trial) => [slotKey(trial.case, trial.trial), shown(trial)])).values()];
    return results.length > 0 ? [{ judge, results }] : [];
  });
  const loosened = latest(entries.flatMap((entry) => (entry.kind === "loosened" && !entry.step ? entry.loosened : [])));
  return { study, optional, standings, findings, cases, controls, ...(loosened.length > 0 && { loosened }) };
}

/** A trial without what only the verdict needed. */
function shown({
  signals,
  differing,
  terms,
  unable,
  outcomes,
  answeredBy,
  answeredAt,
  liveSteps,
  unanswered,
  ...trial
}: Trial): Trial {
  return trial;
}

function stepReport({ study, standings, findings, cases, controls, loosened }: Folded): StepReport[] {
  if (study.subject.kind !== "step") return [];
  const { kind: _, ...subject } = study.subject;
  const candidates = standings.map(({ comparison: { candidate }, cascades }, at) => ({
    model: candidate.name,
    policy: candidate.policy,
    ...(findings[at] as Finding),
    cascades,
  }));
  const available = new Set(study.cases.map(({ input }) => input)).size;
  return [
    {
      ...subject,
      candidates,
      available,
      trialsPerCase: study.rules.trials,
      cases,
      controls,
      loosened,
      unseen: study.unseen,
    },
  ];
}

function workflowReport({
  study: { subject, unseen },
  standings,
  findings,
  cases,
  controls,
  loosened,
}: Folded): WorkflowReport[] {
  if (subject.kind !== "workflow") return [];
  const { swaps, script, share, guard } = subject;
  const trials = standings.flatMap(({ comparison }) => inOrder(comparison, "candidate"));
  const liveSteps = [...new Set(trials.flatMap((trial) => trial.liveSteps ?? []))];
  const changedSteps = script && [
    ...new Set([...script.changedSteps, ...liveSteps.filter((step) => !script.probedSteps.includes(step))]),
  ];
  return findings.map((finding) => ({
    swaps,
    script: script?.path,
    changedSteps,
    guard: guard || undefined,
    restsOn: standings[0]?.comparison.restsOnSteps ? "steps" : "reruns",
    share,
    liveSteps,
    ...finding,
    cases,
    controls,
    loosened,
    unseen,
  }));
}

/** What a dry run has found that will keep a candidate from its verdict. */
function dryRunNotes({ study: { subject }, standings }: Folded): string[] {
  return standings.flatMap(({ comparison: { candidate, obstacles } }) => {
    const cause = candidate.blocked ?? (obstacles.candidate?.kind === "no-judge" ? obstacles.candidate : undefined);
    const what = subject.kind === "step" ? `${subject.name} on ${candidate.name}` : "The whole workflow";
    return cause ? [`${what}: ${whyNotRun(cause)}`] : [];
  });
}

function estimateOf(entries: Entry[], estimated: Set<string>): SuiteReport["estimate"] {
  const entry = entries.find((one) => one.kind === "estimate");
  if (!entry) return null;
  const parts = entry.parts.filter(({ id }) => !estimated.has(id));
  for (const { id } of parts) estimated.add(id);
  return {
    ...together(parts.map(({ most }) => most)),
    least: together(parts.map(({ least }) => least)),
    faultless: together(parts.map(({ faultless }) => faultless)),
    ...likelyOf(parts.map(({ outlooks }) => outlooks)),
    budget: entry.budget,
  };
}

function judges(scored: Pick<Finding, "results">[]): SuiteReport["judges"] {
  const judgements = scored.flatMap(({ results }) => results.flatMap(({ judgement }) => judgement ?? []));
  return [...groupBy(judgements, ({ model, rubric }) => `${model}\n${rubric}`).values()].map((own) => ({
    model: own[0].model,
    rubric: own[0].rubric,
    person: agreementOf(
      scored.flatMap(({ results }) => results.filter(({ judgement }) => judgement?.model === own[0].model)),
    ),
    ...orderAgreement(own.flatMap(({ votes }) => votes)),
    check: own
      .flatMap(({ check }) => check ?? [])
      .sort((a, b) => Number(a.trusted) - Number(b.trusted) || b.passed - a.passed)[0],
  }));
}
