import { errorMessage } from "../../data/errors.js";
import { own } from "../../data/json.js";
import { targetFor } from "../../replay/targets.js";
import { hasFreeText } from "../../scoring/fields/has-free-text.js";
import { assess } from "../../verdict/assess.js";
import { mayGoFirst } from "../../verdict/cascades/ways.js";
import { isProven } from "../../verdict/decision.js";
import type { Standing } from "../../verdict/next-round.js";
import { cheapestPlan, holdsAndPays, type StepChoices, type Swap } from "../../verdict/plan.js";
import { moveOf } from "../planning/plan-suite.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import { candidatesByName } from "../planning/step-study.js";
import { type WorkflowChange, workflowStudy } from "../planning/workflow-study.js";
import type { Setup } from "../setup.js";
import { type JudgeModel, judgeIfAny } from "../trials/judges.js";
import { modelsOf, type Substitute } from "../trials/work.js";
import type { SuiteRun } from "./run-rounds.js";

/** A study that has ended, with where each of its candidates stands. */
export interface EndedStudy {
  planned: PlannedStudy;
  standings: Standing[];
}

/**
 * Tries the cheapest plan on the whole workflow. If it fails, leaves out one swap at a time, the least saving first.
 * With cascades, the swap that is to blame then gives way to its step's next best option, which `restudy` finds.
 */
export async function confirm(
  setup: Setup,
  ended: EndedStudy[],
  run: Pick<SuiteRun, "log">,
  rerun: (change: WorkflowChange) => Promise<EndedStudy>,
  restudy?: (planned: PlannedStudy) => Promise<EndedStudy>,
): Promise<void> {
  const steps = ended.map(choicesOf);
  const order = [...new Set(setup.sources.flatMap(({ baseline }) => baseline.calls.map(({ step }) => step)))];
  const stepOf = new Map(
    ended.flatMap(
      ({
        planned: {
          study: { subject },
        },
      }) => (subject.kind === "step" ? [[subject.name, subject.step]] : []),
    ),
  );
  const place = ({ step }: Swap): number => order.indexOf(stepOf.get(step) ?? step);
  const plan = judgeablePlan(setup, steps, run).sort((a, b) => place(a) - place(b));
  if (plan.length === 0) return;
  /** A swap whose step has shown it to be more than the luckiest is no longer one of several options. */
  const optionsOf = ({ step, model }: Swap): number => {
    const at = steps.findIndex((one) => one.step === step);
    const found = steps[at]?.candidates.find((one) => one.model === model);
    return found && isProven(found) ? 1 : (ended[at]?.planned.study.options ?? 1);
  };

  const tryPlan = async (swaps: Swap[]): Promise<ReturnType<typeof assess>> => {
    const moves = swaps.map((swap) => ({
      ...moveOf(setup, swap.step, substituteOf(setup, swap)),
      candidate: swap.model,
    }));
    // A smaller plan is one of those that leave out a swap.
    const options = swaps.reduce((all, swap) => all * optionsOf(swap), swaps === plan ? 1 : plan.length);
    const { planned, standings } = await rerun({ moves, options });
    ended.push({ planned, standings });
    return assess(standings[0] as Standing);
  };
  const replace = async (blamed: Swap): Promise<void> => {
    const at = steps.findIndex(({ step }) => step === blamed.step);
    const { planned } = ended[at] as EndedStudy;
    if (!restudy || !planned.study.cascades || blamed.policy) return;
    const cascades = { ...planned.study.cascades, refuted: blamed.model };
    const { step, candidates } = choicesOf(await restudy({ ...planned, study: { ...planned.study, cascades } }));
    steps[at] = { step, candidates };
    const [next] = cheapestPlan([{ step, candidates: candidates.filter(({ model }) => model !== blamed.model) }]);
    if (next) await tryPlan(plan.map((swap) => (swap === blamed ? next : swap)));
  };
  const whole = await tryPlan(plan);
  if (plan.length === 1) return mayGoFirst(whole) ? replace(plan[0] as Swap) : undefined;
  if (whole.verdict === "inconclusive" || holdsAndPays(whole)) return;
  for (const suspect of plan.toSorted((a, b) => a.saving - b.saving)) {
    const without = await tryPlan(plan.filter((swap) => swap !== suspect));
    if (without.inputs === 0) return;
    if (holdsAndPays(without)) return replace(suspect);
  }
  run.log({
    kind: "note",
    text: "No single swap is to blame: the plan does not hold without any one of them. Name a smaller one in plan.",
  });
}

function choicesOf({ planned: { study }, standings }: EndedStudy): StepChoices {
  return {
    step: study.subject.kind === "step" ? study.subject.name : "",
    candidates: standings.map((standing) => {
      const { name: model, policy } = standing.comparison.candidate;
      return { model, policy, ...assess(standing) };
    }),
  };
}

function substituteOf(setup: Setup, { model, policy }: Pick<Swap, "model" | "policy">): Substitute {
  return policy ? { policy } : (candidatesByName(setup).get(model) ?? { model });
}

/** No judge scores its own maker's text. A plan that uses every judge's maker gives way to the best that does not. */
function judgeablePlan(setup: Setup, steps: StepChoices[], { log }: Pick<SuiteRun, "log">): Swap[] {
  const { judges, options, sources } = setup;
  const canJudge = (among: JudgeModel[], swaps: Pick<Swap, "model" | "policy">[]): boolean =>
    !!judgeIfAny(
      among,
      swaps.flatMap((swap) => modelsOf(substituteOf(setup, swap))),
      options.families,
      false,
    );
  const cheapest = cheapestPlan(steps);
  const fields = own(options.fields ?? {}, "$result");
  const hasText = sources.some(({ baseline }) => hasFreeText(baseline.result, { fields }));
  if (!hasText || canJudge(judges, cheapest)) return cheapest;
  const savingOf = (plan: Swap[]): number => plan.reduce((sum, { saving }) => sum + saving, 0);
  const [best = []] = judges
    .map((judge) =>
      cheapestPlan(
        steps.map((one) => ({
          ...one,
          candidates: one.candidates.filter((candidate) => canJudge([judge], [candidate])),
        })),
      ),
    )
    .sort((a, b) => savingOf(b) - savingOf(a));
  if (best.length === 0) return cheapest;
  log({
    kind: "note",
    text: "The cheapest plan uses the maker of every judge, so the best plan that one of them can judge was tried. To try the cheapest, add a judge from another maker.",
  });
  return best;
}

/** A plan that the suite chose itself is no fault of the user's options, so what stands in its way only blocks it. */
export async function confirmation(
  setup: Setup,
  change: WorkflowChange,
  { log }: Pick<SuiteRun, "log">,
): Promise<PlannedStudy> {
  const targets = change.moves.map(({ target }) => target);
  const writes = setup.sources.some(({ baseline: { calls, files } }) => {
    // Recorded edits that come before every swap are served, if the baseline has them.
    const first = files ? calls.findIndex((call) => targetFor(targets, call)) : 0;
    return first >= 0 && calls.slice(first).some(({ wrote }) => wrote);
  });
  let reason = writes && !setup.context.check ? "it writes files. Set check, to score them." : undefined;
  // A cascade is made to use part of the margin.
  const rules = targets.some((target) => "policy" in target) ? { ...setup.rules, patient: true } : setup.rules;
  const planned = await workflowStudy({ ...setup, rules }, change, log).catch((error) => {
    reason = errorMessage(error);
    return workflowStudy({ ...setup, judges: [] }, change, log);
  });
  for (const candidate of planned.study.candidates) if (reason) candidate.blocked ??= { kind: "untestable", reason };
  return { ...planned, optional: true };
}
