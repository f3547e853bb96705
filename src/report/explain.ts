import { groupBy } from "../data/group-by.js";
import { shorten } from "../data/shorten.js";
import { type Assessment, brokenByScript, isComplete, type Standing, standing } from "../verdict/assess.js";
import { ran, trialsToSettle } from "../verdict/rule.js";
import { lowerBound } from "../verdict/statistics.js";
import type { Arm, Study } from "../verdict/study.js";
import type { TrialResult } from "../verdict/trial.js";
import { failureLines, largestFirst, noteLines, worstField } from "./explain-failures.js";
import { count, percent, whole } from "./figures.js";

const LONGEST_CAUSE = 300;

/** Sentences for under a verdict: what it proves, or what failed, or its cause and what would settle it. */
export function explain(study: Study, arm: Arm, margin: number, { verdict, results }: Assessment): string[] {
  if (arm.blocked) return [arm.blocked];
  const evidence = standing(study, arm, margin);
  const lead = {
    comparable: () => [proof(study, results)],
    "not-comparable": () => [],
    inconclusive: () =>
      isComplete(study, arm, margin)
        ? causes(study, evidence, results)
        : [
            results.length > 0
              ? "trials are missing: run the whole suite, with no filter"
              : "no trial ran: see the run's problems",
          ],
  }[verdict]();
  const [broken, ...more] = verdict === "not-comparable" ? brokenByScript(study, results, evidence) : [];
  const where = more.length > 0 ? `${broken} and ${whole(more.length)} more` : broken;
  const own = broken ? [`the script fails on ${where} even with the recorded answers`] : [];
  const uncontrolled = evidence.uncontrolled ? [`held against a faultless control: ${evidence.uncontrolled}`] : [];
  return [...lead, ...failureLines(results, study.cases), ...own, ...uncontrolled, ...noteLines(results)];
}

/** Repeats of one input are not independent, so the bound over distinct inputs comes first. Both are at 95%. */
function proof({ cases }: Study, results: TrialResult[]): string {
  const inputOf = new Map(cases.map(({ id, input }) => [id, input]));
  const inputs = [...groupBy(results, (result) => inputOf.get(result.case)).values()];
  const passed = (trials: TrialResult[]): number => trials.filter(({ outcome }) => outcome === "pass").length;
  const clean = inputs.filter((trials) => passed(trials) === trials.length).length;
  const atLeast = (trials: number, passes: number): string => `${Math.floor(lowerBound(trials, passes) * 100)}%`;
  const perTrial = atLeast(results.length, passed(results));
  if (inputs.length === 1) {
    return `tried on 1 input, which proves little about others; on that one, at least ${perTrial} of trials pass`;
  }
  const which =
    clean === inputs.length ? `passed on all ${whole(clean)}` : `always passed on ${clean} of ${inputs.length}`;
  return `${which} inputs: holds on at least ${atLeast(inputs.length, clean)} of such inputs (and ${perTrial} of trials on these)`;
}

function causes(study: Study, evidence: Standing, results: TrialResult[]): string[] {
  const { candidate, control, controlResults } = evidence;
  const open = [...unsettled(results, "trial"), ...unsettled(controlResults, "control trial")];
  const override = overrideFor(study, controlResults);
  if (control && control.fail * 2 > ran(control)) {
    const remedy = override ?? "record baselines whose answers the model can repeat, or say in rubric what may vary";
    return [`the recorded model itself fails ${control.fail} of ${ran(control)} against its own answers: ${remedy}`];
  }
  const settled = { ...evidence, candidate: { ...candidate, error: 0, unscored: 0 } };
  const trials = trialsToSettle(
    { ...settled, control: control && { ...control, error: 0, unscored: 0 } },
    study.trialsPerCase,
  );
  const close =
    trials === undefined
      ? `too close to call: the gap is about the margin of ${percent(evidence.margin)}, so add baselines or change margin`
      : `too close to call: set trials to ${trials}`;
  return [...(open.length > 0 ? open : [close]), ...(override ? [override] : [])];
}

function unsettled(results: TrialResult[], noun: string): string[] {
  return (["error", "unscored"] as const).flatMap((outcome) => {
    const open = results.filter((result) => result.outcome === outcome);
    const [commonest] = largestFirst(open, ({ reason = "" }) => reason.replace(/\s*:.*/s, ""));
    if (!commonest) return [];
    const reason = shorten(commonest[0].reason ?? "", LONGEST_CAUSE).replace(/\.$/, "");
    if (outcome === "error") {
      return [
        `${count(open.length, noun)} ended in an error (${reason}): mend that and run again, which buys only those`,
      ];
    }
    const remedy = scoringRemedy(commonest[0]);
    return [`${count(open.length, noun)} unscored${remedy ? ` (${reason}): ${remedy}` : `: ${reason}`}`];
  });
}

/** Any other reason names its own remedy. */
function scoringRemedy({ reason = "" }: TrialResult): string | undefined {
  if (reason.startsWith("a new checkpoint")) return "record runs in which it is answered";
  if (reason.startsWith("free text")) return "set judge, or give that text a rule in fields";
  if (reason.startsWith("the judge")) return "use a stronger judge, or say in rubric what matters";
  return reason.startsWith("the step writes") ? "set check, to score the files" : undefined;
}

/** The `fields` entry that would set aside the field on which the control fails most. */
function overrideFor({ subject }: Study, controlResults: TrialResult[]): string | undefined {
  const worst = worstField(controlResults);
  if (!worst) return undefined;
  const key = (name: string): string => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name));
  const owner = key(subject.kind === "step" ? subject.step : "$result");
  const rule = worst.field === "" ? "field.text()" : "field.ignore()";
  const where = `${worst.field || "the whole answer"} in ${count(worst.trials, "trial")}`;
  return `the control also differs on ${where}; if that may vary, set fields: { ${owner}: { ${key(worst.field)}: ${rule} } }`;
}
