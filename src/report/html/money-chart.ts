import { type Cost, total } from "../../verdict/cost.js";
import { holdsAndPays } from "../../verdict/plan.js";
import { perThousand } from "../figures.js";
import type { SuiteReport, WorkflowReport } from "../report.js";
import { html, type Markup } from "./markup.js";

/** USD a run. `after` is absent where the plan changes nothing. */
interface Line {
  name: string;
  before: number | null;
  after?: number | null;
  model?: string;
}

/** Where the workflow's money goes, step by step, today and with the plan that the advice puts forward. */
export function moneyChart(suite: SuiteReport): Markup | false {
  const { steps, workflow, runCost } = suite;
  const plan = suite.plan ?? offered(workflow);
  const lines = steps.flatMap(({ step, name = step, candidates }): Line[] => {
    const model = plan?.swaps.find((swap) => [name, step, "*"].includes(swap.step))?.model;
    const after =
      model === undefined ? undefined : (candidates.find((one) => one.model === model)?.cost.candidate ?? null);
    return candidates.slice(0, 1).map(({ cost }) => ({ name, before: cost.baseline, after, model }));
  });
  const ofSteps = total(lines.map(({ before }) => before));
  const before = plan?.cost.baseline ?? runCost ?? workflow?.cost.baseline ?? ofSteps;
  const others = before !== null && ofSteps ? before - ofSteps : 0;
  if (others > (before ?? 0) / 1000) lines.push({ name: "Steps that were not tried", before: others });
  lines.push({ name: "The whole run", before, after: plan?.cost.candidate });
  const most = Math.max(...lines.flatMap((line) => [line.before ?? 0, line.after ?? 0]));

  const bar = (when: string, cost: number | null, note: string): Markup =>
    html`<p class="sum ${when}"><i style="--share:${((cost ?? 0) / most).toFixed(4)}"></i><span>${perThousand(cost)} <small>${note}</small></span></p>`;
  const rows = lines.map(
    ({ name, before, after, model }) =>
      html`<dt>${name} <small>${model && `→ ${model}`}</small></dt><dd>${bar("before", before, "today")}${after !== undefined && bar("after", after, "with the plan")}</dd>`,
  );
  return (
    most > 0 && html`<h3>Where the money goes <small>per 1,000 runs</small></h3><dl class="card money">${rows}</dl>`
  );
}

/** A report in format 1 has no `plan`, and its workflow has no `inputs`. */
function offered(
  workflow: WorkflowReport | null,
): { swaps: { step: string; model: string }[]; cost: Cost } | undefined {
  if (!workflow || workflow.inputs !== undefined || !holdsAndPays(workflow)) return undefined;
  return { swaps: Object.entries(workflow.swaps).map(([step, model]) => ({ step, model })), cost: workflow.cost };
}
