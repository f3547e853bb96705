import { createHash } from "node:crypto";
import { groupBy } from "../../data/group-by.js";
import { runNotes, warnings } from "../notes.js";
import type { Report } from "../report.js";
import { dotted, status } from "../wording.js";
import { agentSection } from "./agent-suite.js";
import { html, Markup, sentences } from "./markup.js";
import { pageScript } from "./script.js";
import { sideBySide } from "./side-by-side.js";
import { STYLE } from "./style.js";
import { suiteSection } from "./suite.js";
import { TrialData } from "./trial-data.js";

const DIALOG = html`<dialog aria-labelledby="title"><header><div><h2 id="title"></h2><p id="summary"></p></div>
<form method="dialog"><button>Close</button></form></header>
<nav aria-label="Trials"><select id="filter" aria-label="Which trials"></select>
<select id="trials" size="20" aria-label="Trial" autofocus></select></nav>
<article id="trial" tabindex="0" aria-label="The chosen trial"></article></dialog>`;

/** One page that needs no other file and no network. With several runs, suites of one name go side by side. */
export function renderHtml(runs: { name: string; report: Report }[]): string {
  const named = runs.map(({ name, report }) => ({ run: runs.length > 1 ? name : "", report }));
  const suites = named.flatMap(({ run, report }) => report.suites.map((suite) => ({ run, suite })));
  const agentSuites = named.flatMap(({ run, report }) => report.agentSuites.map((suite) => ({ run, suite })));
  const together = <T extends { suite: { name: string; file: string } }>(all: T[]): [T, ...T[]][] =>
    runs.length > 1 ? [...groupBy(all, ({ suite }) => suite.name).values()] : all.map((one) => [one]);

  const data = new TrialData();
  const sections = [
    ...together(suites).map((group) => [
      group.length > 1 && sideBySide(group[0].suite.name, group),
      ...group.map(({ run, suite }) => suiteSection(suite, run, data)),
    ]),
    ...together(agentSuites).map((group) => agentSection(group[0].suite.name, group, data)),
  ];
  const names = new Set([...suites, ...agentSuites].map(({ suite }) => suite.name));
  const script = pageScript();
  const digest = createHash("sha256").update(script).digest("base64");
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'">
<title>${dotted([[...names].join(", "), "agentprism-evals"])}</title><style>${new Markup(STYLE)}</style></head>
<body><header><h1>agentprism-evals</h1>${named.map(({ run, report }) => html`<p>${dotted([run, status(report)])}</p>`)}
<nav aria-label="This page"><input type="search" id="search" placeholder="Find an input" aria-label="Find an input">
<details><summary>Contents</summary><ul id="contents" class="card"></ul></details>
<button type="button" id="theme">Light or dark</button></nav><div id="found" aria-live="polite"></div></header>
<main>${named.map(({ run, report }) => alerts(run, report))}${sections}${named.map(({ report }) => sentences(runNotes(report), "notes"))}</main>
${DIALOG}${data.element()}<script>${new Markup(script)}</script></body></html>
`.source;
}

function alerts(run: string, report: Report): Markup {
  const problems = sentences(report.problems, "why");
  return html`${warnings(report).map((text) => html`<p class="alert inconclusive">${dotted([run, text])}</p>`)}
${problems && html`<div class="alert not-comparable"><h2>${dotted([run, status(report)])}</h2>${problems}</div>`}`;
}
