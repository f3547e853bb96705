import type { TriedCascade } from "../../verdict/cascades/search.js";
import { percent } from "../figures.js";
import type { StepReport } from "../report.js";
import { html, type Markup } from "./markup.js";

const PLOT = { left: 44, top: 14, width: 480, height: 200 };
const MOST_RULES = 8;

/** For one step, saving against gap at each threshold of each rule, with the margin and the point that was chosen. */
export function cascadeChart({ step, name = step, candidates }: StepReport, margin: number): Markup | false {
  const bestOf = ({ chosen, points }: TriedCascade): number =>
    chosen ? 2 : Math.max(0, ...points.map(({ gap, saving }) => (gap <= margin ? saving : 0)));
  const tried = candidates
    .flatMap(({ cascades = [] }) => cascades.filter(({ points }) => points.length > 0))
    .sort((a, b) => bestOf(b) - bestOf(a))
    .slice(0, MOST_RULES);
  const x = (gap: number): number => Math.round(PLOT.left + (Math.max(gap, 0) / (2 * margin)) * PLOT.width);
  const y = (saving: number): number => Math.round(PLOT.top + (1 - Math.max(saving, 0)) * PLOT.height);
  const about = ({ rule, models, inputs }: TriedCascade): string =>
    `${rule}: ${models.join(" and ")}, on ${inputs} inputs`;

  const grid = [0, 0.25, 0.5, 0.75, 1].map(
    (share) =>
      html`<path class="grid" d="M${x(0)} ${y(share)}H${x(2 * margin)}"/><text x="${x(0) - 6}" y="${y(share) + 4}" text-anchor="end">${percent(share)}</text><text x="${x(share * 2 * margin)}" y="${y(0) + 16}" text-anchor="middle">${percent(share * 2 * margin)}</text>`,
  );
  const curves = tried.map((one, at) => {
    const shown = one.points.filter(({ gap }) => gap <= 2 * margin).map(({ gap, saving }) => [x(gap), y(saving)]);
    const dots = shown.map(([cx, cy]) => html`<circle cx="${cx}" cy="${cy}" r="2"/>`);
    return html`<g style="--at:${at}"><title>${about(one)}</title><polyline points="${shown.join(" ")}"/>${dots}</g>`;
  });
  const chosen = tried[0]?.chosen;
  const mark =
    chosen &&
    html`<circle class="chosen" cx="${x(chosen.gap)}" cy="${y(chosen.saving)}" r="6"/><text class="chosen" x="${x(chosen.gap)}" y="${y(chosen.saving) - 12}">chosen: saves ${percent(chosen.saving)}</text>`;
  return (
    tried.length > 0 &&
    html`<h3>Cascades on ${name} <small>saving against gap, at each threshold</small></h3>
<div class="card cascades"><svg viewBox="0 0 548 252" role="img" aria-label="Saving against gap for each rule">${grid}
<path class="margin" d="M${x(margin)} ${y(0)}V${y(1)}"/><text x="${x(margin) + 6}" y="${y(0) - 6}">margin</text><text x="${x(margin)}" y="${y(0) + 34}" text-anchor="middle">gap</text>${curves}${mark}</svg>
<ul>${tried.map((one, at) => html`<li style="--at:${at}"><b style="color:var(--rule)">●</b> ${about(one)}</li>`)}</ul></div>`
  );
}
