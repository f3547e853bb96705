import { rateWithInterval } from "../agent-wording.js";
import { percent, usd } from "../figures.js";
import type { CandidateReport, StepReport } from "../report.js";
import { SIGNS, VERDICTS } from "../wording.js";
import { html, type Markup } from "./markup.js";

const PLOT = { left: 44, right: 324, top: 24, bottom: 174 };

/** One step's candidates by cost per run and pass rate. The key beneath gives every figure, drawn or not. */
export function costChart({ step, candidates }: StepReport): Markup {
  const recorded = candidates[0]?.cost.baseline ?? null;
  const drawn = candidates.flatMap(({ cost, passRate, verdict }, index) =>
    passRate && cost.candidate !== null ? { ...passRate, cost: cost.candidate, verdict, number: index + 1 } : [],
  );
  const dearest = roundUp(Math.max(recorded ?? 0, ...drawn.map(({ cost }) => cost)));
  const x = (cost: number): string => (PLOT.left + ((PLOT.right - PLOT.left) * cost) / dearest).toFixed(1);
  const y = (rate: number): string => (PLOT.bottom - (PLOT.bottom - PLOT.top) * rate).toFixed(1);

  const rules = [0, 0.25, 0.5, 0.75, 1].map(
    (rate) => html`<path class="rule" d="M${PLOT.left} ${y(rate)}H${PLOT.right}"/>
<text x="${PLOT.left - 10}" y="${y(rate)}" dy="4" text-anchor="end">${percent(rate)}</text>`,
  );
  const ticks = [0, dearest / 2, dearest].map(
    (cost) => html`<text x="${x(cost)}" y="${PLOT.bottom + 20}" text-anchor="middle">${usd(cost)}</text>`,
  );
  const today =
    recorded !== null &&
    html`<path class="recorded" d="M${x(recorded)} ${PLOT.top - 6}V${PLOT.bottom}"/>
<text x="${x(recorded)}" y="${PLOT.top - 12}" text-anchor="middle">recorded</text>`;
  const points = drawn.map(
    ({ cost, rate, low, high, verdict, number }) => html`<g class="point ${verdict}">
<path d="M${x(cost)} ${y(low)}m-4 0h8m-4 0V${y(high)}m-4 0h8"/><circle cx="${x(cost)}" cy="${y(rate)}" r="3.5"/>
<text x="${x(cost)}" y="${y(rate)}" dx="8" dy="4">${number}</text></g>`,
  );
  const plot =
    drawn.length > 0
      ? html`<svg viewBox="0 0 350 216" role="img" aria-label="Cost against pass rate for ${step}; the figures follow">
${rules}${ticks}${today}${points}
<text x="${x(dearest / 2)}" y="${PLOT.bottom + 38}" text-anchor="middle">the step’s cost per workflow run</text></svg>`
      : html`<p class="empty">No candidate has both a pass rate and a known cost.</p>`;
  return html`<figure class="card chart"><figcaption>${step}</figcaption>${plot}<ol>${candidates.map(key)}</ol></figure>`;
}

function key({ model, verdict, passRate, stopped, cost }: CandidateReport, index: number): Markup {
  const rate = passRate ? `passes ${rateWithInterval(passRate)}` : stopped ? "stopped, so no rate" : "nothing scored";
  const price = cost.candidate === null ? "cost unknown" : usd(cost.candidate);
  return html`<li class="${verdict}"><span class="number">${index + 1}</span><span>${model}
<small>${SIGNS[verdict]} ${VERDICTS[verdict]} · ${rate} · ${price}</small></span></li>`;
}

/** The end of an axis that reaches past `figure` and halves into a round number. */
function roundUp(figure: number): number {
  if (figure <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(figure));
  return unit * ([1.2, 1.6, 2, 3, 4, 5, 6, 8].find((end) => end * unit >= figure) ?? 10);
}
