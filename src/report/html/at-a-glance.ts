import { isPositive } from "../../verdict/decision.js";
import { count } from "../figures.js";
import type { Finding, SuiteReport } from "../report.js";
import { listOf } from "../wording.js";
import { html, type Markup } from "./markup.js";

/** What the advice takes for granted: what its word means, how much quality is at stake, and what is still open. */
export function atAGlance({ steps, workflow, plan, margin, advice }: SuiteReport): Markup | false {
  const findings = steps.flatMap(({ step, name = step, candidates }) => candidates.map((one) => ({ ...one, name })));
  // A report in format 1 has no gaps, and its verdicts meant something else.
  if (![...findings, workflow].some((one) => one?.gap !== undefined)) return false;
  const swapped = findings.filter(({ name, model }) =>
    plan?.swaps.some((one) => one.step === name && one.model === model),
  );
  const changes = workflow && isPositive(workflow.verdict) ? [{ ...workflow, name: "The whole workflow" }] : swapped;
  const atStake = changes.flatMap((one) => loss(one.name, one));
  if (atStake.length > 0 && advice.includes("interval")) atStake.push("The interval above is of the cost alone.");
  const undecided = steps
    .filter(({ candidates }) => !candidates.some(({ verdict }) => verdict === "comparable"))
    .filter(
      ({ candidates }) => candidates.length === 0 || candidates.some(({ verdict }) => verdict !== "not-comparable"),
    )
    .map(({ step, name = step }) => name);
  const points = Number((margin * 100).toFixed(1));
  const lines = [
    [
      "Comparable",
      `means shown to be at most ${count(points, "point")} behind the recorded model: it may pass up to ${points} fewer of 100 inputs. It does not mean equal.`,
    ],
    ["Quality", atStake.join(" ")],
    [
      "Undecided",
      undecided.length > 0 &&
        `${listOf(undecided)}: no candidate is proven yet. The verdicts say what would settle it.`,
    ],
  ];
  return html`<dl class="glance">${lines.map(([term, text]) => text && html`<dt>${term}</dt><dd>${text}</dd>`)}</dl>`;
}

function loss(name: string, { gap, inputs = 0 }: Finding): string[] {
  if (!gap) return [];
  const points = (share: number): string => count(Math.abs(Math.round(share * 100)), "point");
  const measured = `${points(gap.estimate)} ${gap.estimate < 0 ? "ahead" : "behind"}`;
  const most = points(Math.max(0, Math.ceil(gap.high * 100) / 100));
  return [`${name} may lose up to ${most}. On the ${count(inputs, "input")} tried, it was ${measured}.`];
}
