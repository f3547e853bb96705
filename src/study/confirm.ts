import { errorMessage } from "../data/errors.js";
import { profileOf } from "../model/runner.js";
import { reachable } from "../replay/candidate.js";
import { type Assessment, assess } from "../verdict/assess.js";
import { cheapestPlan, holdsAndPays, type Swap } from "../verdict/plan.js";
import type { Study } from "../verdict/study.js";
import { Conductor } from "./conductor.js";
import { quoteExperiment } from "./estimate.js";
import type { Experiment, Setup } from "./experiment.js";
import type { Log } from "./log.js";
import { overBudget } from "./preflight.js";
import { candidatesByName } from "./step-experiment.js";
import { runStudy } from "./waves.js";
import { workflowExperiment } from "./workflow-experiment.js";

/** Tries the cheapest plan on the whole workflow. If it fails, leaves out one swap at a time, the least saving first. */
export async function confirmCheapest(setup: Setup, studies: Study[], log: Log, signal?: AbortSignal): Promise<void> {
  const steps = studies.flatMap((study) => {
    const candidates = study.arms.map((arm) => ({ model: arm.name, ...assess(study, arm, setup.margin) }));
    return study.subject.kind === "step" ? [{ step: study.subject.step, candidates }] : [];
  });
  const plan = cheapestPlan(steps);
  if (plan.length === 0) return;
  const whole = await tryPlan(setup, plan, log, signal);
  if (typeof whole === "string") return log({ kind: "note", text: `The whole workflow was not rerun: ${whole}` });
  if (plan.length === 1 || whole.verdict === "inconclusive" || holdsAndPays(whole)) return;
  for (const suspect of plan.toSorted((a, b) => a.saving - b.saving)) {
    const without = await tryPlan(
      setup,
      plan.filter((swap) => swap !== suspect),
      log,
      signal,
    );
    if (typeof without === "string")
      return log({ kind: "note", text: `The search for the swap to blame stopped: ${without}` });
    if (holdsAndPays(without)) return;
  }
  log({
    kind: "note",
    text: "No single swap is to blame: the plan does not hold without any one of them. Name a smaller one in plan.",
  });
}

/** A plan's assessment, or why it was not tried. */
async function tryPlan(setup: Setup, plan: Swap[], log: Log, signal?: AbortSignal): Promise<Assessment | string> {
  const candidates = candidatesByName(setup);
  const swaps = plan.map(({ step, model }) => ({ step, name: model, candidate: candidates.get(model) ?? {} }));
  const experiment = await workflowExperiment(setup, { swaps }, log).catch(errorMessage);
  if (typeof experiment === "string") return experiment;
  const [arm] = experiment.design.arms;
  const obstacle = arm?.blocked ?? obstacleDownstream(setup, plan) ?? (await obstacleToBuying(setup, experiment));
  if (obstacle || !arm) return obstacle ?? "";
  log({ kind: "design", design: experiment.design });
  const { study } = await runStudy(experiment.design, setup, new Conductor(setup, experiment).trials(log, signal), log);
  return assess(study, arm, setup.margin);
}

/** Any call after the first swap may have to run live, on its recorded model. */
function obstacleDownstream({ lab, sources }: Setup, plan: Swap[]): string | undefined {
  const swapped = new Set(plan.map(({ step }) => step));
  for (const { baseline } of sources) {
    const first = baseline.calls.findIndex(({ step }) => swapped.has(step));
    if (first < 0 || baseline.unreplayable) continue;
    if (!lab.check && baseline.calls.some(({ wrote }) => wrote)) return "it writes files. Set check, to score them.";
    for (const { kind, step, options } of baseline.calls.slice(first)) {
      const { problem } = profileOf(lab.runner, reachable(options.model, lab.models));
      if (kind === "agent" && !swapped.has(step) && problem?.kind === "unknown-model")
        return outOfReach(problem.message);
    }
  }
  return undefined;
}

async function obstacleToBuying(setup: Setup, experiment: Experiment): Promise<string | undefined> {
  const { owed } = await quoteExperiment(setup, experiment);
  const problem = owed.find((call) => call.problem)?.problem;
  return problem ? outOfReach(problem) : overBudget(owed, setup.lab.budget, [experiment]);
}

function outOfReach(problem: string): string {
  return `a model that it needs is out of reach. ${problem.replace(/\.$/, "")}. Or map the recorded model to one in reach with models.`;
}
