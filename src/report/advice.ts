import { groupBy } from "../data/group-by.js";
import { type Change, delta, total } from "../verdict/cost.js";
import { cheapestPlan, holdsAndPays } from "../verdict/plan.js";
import { percent, usd } from "./figures.js";
import type { StepReport, WorkflowReport } from "./report.js";
import { VERDICTS } from "./wording.js";

const LIST = new Intl.ListFormat("en-GB");

/** What a suite found, for `advise`. */
export interface Findings {
  steps: StepReport[];
  workflow: WorkflowReport | null;
  attempts: WorkflowReport[];
  /** USD of a whole recorded run. */
  runCost: number | null;
}

/** The answer in a sentence or two: what to move, what it saves, whether the outcome holds. */
export function advise({ steps, workflow, attempts, runCost }: Findings): string {
  if (!workflow) return unconfirmed(steps, runCost);
  const verdict = VERDICTS[workflow.verdict];
  const moved = moves(Object.entries(workflow.swaps));
  const price = priceOf(workflow.cost, workflow.cost.crossHarness);
  if (workflow.script !== undefined) {
    const { changedSteps = [] } = workflow;
    const changed = `changes ${LIST.format(changedSteps) || "no call"}`;
    return `${workflow.script}${moved && `, with ${moved},`} ${changed}: ${price}. Whole workflow: ${verdict}.`;
  }
  if (workflow.verdict === "not-comparable") return `Do not move ${moved}. Whole workflow: ${verdict}.`;
  if (workflow.verdict === "inconclusive") return `Do not move ${moved} yet: ${price}. Whole workflow: ${verdict}.`;
  if (!holdsAndPays(workflow))
    return `Moving ${moved} makes the whole run dearer: ${price}. Whole workflow: ${verdict}.`;
  return `Move ${moved}: ${price}. Whole workflow: ${verdict}.${blame(workflow, attempts[0])}`;
}

function blame(offered: WorkflowReport, full: WorkflowReport | undefined): string {
  const left = Object.entries(full?.swaps ?? {}).filter(([step]) => !Object.hasOwn(offered.swaps, step));
  const includesOffer = Object.entries(offered.swaps).every(([step, model]) => full?.swaps[step] === model);
  if (!full || !includesOffer || left.length === 0) return "";
  return ` Moving ${moves(left)} as well ${full.verdict === "comparable" ? "makes the run dearer" : "breaks the outcome"}.`;
}

function unconfirmed(steps: StepReport[], runCost: number | null): string {
  const plan = cheapestPlan(steps);
  const findings = steps.flatMap(({ step, candidates }) => candidates.map((finding) => ({ step, ...finding })));
  if (plan.length > 0) {
    const saving = total(plan.map((swap) => swap.saving)) ?? 0;
    const chosen = findings.filter(({ step, model }) =>
      plan.some((swap) => swap.step === step && swap.model === model),
    );
    const across = chosen.some(({ cost }) => cost.crossHarness);
    const price =
      runCost === null
        ? `${usd(saving)} less a run${across ? ", across harnesses" : ""}`
        : priceOf({ baseline: runCost, candidate: runCost - saving }, across);
    return `Step by step, move ${moves(plan.map(({ step, model }) => [step, model]))}: ${price}. Whole workflow: not confirmed.`;
  }
  const held = findings.filter(({ verdict }) => verdict === "comparable");
  if (held.some(({ cost }) => cost.delta === null)) {
    return "No move is known to save anything: a comparable candidate's saving is unknown. Give both models in prices.";
  }
  if (held.length > 0) return "Keep the recorded models: no comparable candidate is cheaper.";
  return findings.length > 0
    ? "Keep the recorded models: no candidate was shown to be comparable."
    : "Nothing was measured.";
}

/** `classify and extract to claude/haiku, and reply to codex/gpt-5.6-luna` */
function moves(swaps: [step: string, model: string][]): string {
  return [...groupBy(swaps, ([, model]) => model)]
    .map(([model, own]) => `${LIST.format(own.map(([step]) => (step === "*" ? "every step" : step)))} to ${model}`)
    .join(", and ");
}

function priceOf(cost: Change, crossHarness: boolean): string {
  const change = delta(cost);
  if (change === null) return "the change in cost is unknown";
  if (change === 0) return `${usd(cost.baseline)} a run, as before`;
  const share = cost.baseline ? [`${change > 0 ? "+" : ""}${percent(change / cost.baseline)}`] : [];
  const aside = [...share, ...(crossHarness ? ["across harnesses"] : [])].join(", ");
  return `${usd(cost.baseline)} → ${usd(cost.candidate)} a run${aside && ` (${aside})`}`;
}
