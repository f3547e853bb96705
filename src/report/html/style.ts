/** The page's style sheet. Each verdict's class sets `--tone` and `--wash`, and everything inside it takes them. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f6f7f9, #0f1217); --card: light-dark(#ffffff, #171b22); --well: light-dark(#f3f5f8, #11151b);
  --ink: light-dark(#171c26, #e7eaf0); --soft: light-dark(#586174, #9da7b8); --line: light-dark(#dfe3ea, #2b323e);
  --accent: light-dark(#3450d1, #93a8ff); --accent-wash: light-dark(#e0e6fd, #232d55);
  --good: light-dark(#0b6e4a, #5fd6a4); --good-wash: light-dark(#d9f3e6, #123326);
  --bad: light-dark(#b3261e, #ff9c94); --bad-wash: light-dark(#fde3e0, #44201f);
  --tone: var(--accent); --wash: var(--accent-wash);
}
.comparable { --tone: var(--good); --wash: var(--good-wash); }
.promising { --tone: var(--accent); --wash: var(--accent-wash); }
.not-comparable { --tone: var(--bad); --wash: var(--bad-wash); }
.inconclusive, ins { --tone: light-dark(#805400, #f0c362); --wash: light-dark(#fcefcb, #382d12); }

* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", sans-serif; font-variant-numeric: tabular-nums; }
body > header, main { padding-inline: max(16px, 50% - 620px); }
body > header { display: flex; flex-wrap: wrap; gap: 4px 16px; align-items: center; padding-block: 12px;
  background: var(--card); border-bottom: 1px solid var(--line); }
body > header p { color: var(--soft); }
#theme { margin-left: auto; }
main { padding-block: 8px 64px; }
main > section { margin-top: 28px; }
main > section + section { margin-top: 48px; padding-top: 36px; border-top: 1px solid var(--line); }
h1, h2, h3, h4, p, ul, ol, dl, dd, figure, pre { margin: 0; padding: 0; }
h1 { font-size: 16px; }
h2 { font-size: 26px; letter-spacing: -.02em; margin-bottom: 12px; }
h3 { font-size: 16px; margin: 28px 0 10px; }
h4 { font-size: 14px; margin: 18px 0 6px; }
small, .facts, .empty { color: var(--soft); font-size: 13px; font-weight: 400; letter-spacing: 0; }
:is(h2, h3, h4, summary, dt) small { margin-left: 6px; }
ul, ol { list-style: none; }
pre, code { font: 13px/1.55 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
pre { padding: 10px 12px; white-space: pre-wrap; background: var(--well); border: 1px solid var(--line); border-radius: 8px; }
button, select { font: inherit; font-size: 13px; color: var(--ink); background: var(--card);
  border: 1px solid var(--line); border-radius: 7px; padding: 5px 11px; }
button, summary { cursor: pointer; }
button:hover { border-color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

.card { background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
.scroll { position: relative; overflow-x: auto; }
.advice { max-width: 62em; margin-bottom: 16px; font-size: 19px; line-height: 1.4; }
.alert { margin-top: 16px; padding: 12px 16px; background: var(--wash); border: 1px solid var(--tone); border-radius: 10px; }
.alert h2 { margin: 0; font-size: 16px; letter-spacing: 0; color: var(--tone); }
.notes { color: var(--soft); font-size: 14px; }
.notes li + li, .why li + li, .facts li + li { margin-top: 4px; }
.why { margin-top: 8px; font-size: 14px; }
.facts { margin-top: 6px; }
.facts.inline { display: flex; flex-wrap: wrap; gap: 0 14px; }
.facts.inline li { margin: 0; }
.badge { display: inline-block; padding: 2px 10px; border-radius: 99px; font-size: 13px; font-weight: 600;
  white-space: nowrap; color: var(--tone); background: var(--wash); }
.cost { margin-top: 8px; font-size: 17px; font-weight: 600; }
.cost small { display: inline-block; }
.counts { font-size: 13px; color: var(--soft); }
.finding button { margin-top: 10px; color: var(--accent); font-weight: 600; }
.bar { position: relative; display: block; max-width: 260px; height: 6px; margin: 8px 5px 10px 0; border-radius: 3px;
  --band: color-mix(in srgb, var(--tone) 45%, var(--card));
  background: linear-gradient(90deg, var(--line) var(--low), var(--band) var(--low) var(--high), var(--line) var(--high)); }
.bar::after { content: ""; position: absolute; left: var(--rate); width: 10px; height: 10px; margin: -2px -5px;
  border-radius: 50%; background: var(--tone); }
.plan { display: grid; grid-template-columns: 320px 1fr; gap: 10px 24px; margin-top: 10px; padding: 16px 20px; }
.plan h3 { grid-column: 1 / -1; margin: 0; }
.plan .why { margin-top: 0; }

table { width: 100%; border-spacing: 0; }
th, td { padding: 12px 16px; text-align: left; vertical-align: top; }
tr + tr > *, thead + tbody tr > * { border-top: 1px solid var(--line); }
thead th { padding-block: 10px; font-size: 13px; vertical-align: bottom; color: var(--soft); }
.grid { table-layout: fixed; min-width: calc(220px + var(--columns) * 300px); }
.grid thead th:first-child { width: 220px; }
.grid td { position: relative; border-left: 1px solid var(--line); }
.grid thead th + th { color: var(--ink); border-left: 1px solid var(--line); }
.grid td button { position: absolute; top: 10px; right: 12px; margin: 0; padding: 3px 8px; border-color: transparent; }
.grid td button:hover { border-color: var(--accent); }
.grid tbody th small { display: block; }
.leaderboard { font-size: 14px; }
.leaderboard td { white-space: nowrap; }
.leaderboard tbody th, .heat tbody th { min-width: 160px; font-size: 14px; }
.leaderboard thead button { padding: 0; border: 0; color: inherit; font-weight: 600; white-space: nowrap; }
.leaderboard thead button::after { content: " ↕"; }
.leaderboard [aria-sort] { color: var(--accent); }
.leaderboard [aria-sort=ascending] button::after { content: " ↑"; }
.leaderboard [aria-sort=descending] button::after { content: " ↓"; }
.leaderboard .bar { margin-bottom: 0; }
.heat { table-layout: fixed; min-width: calc(300px + var(--columns) * 110px); }
.heat thead th:first-child { width: 300px; }
.heat tbody th { padding-block: 6px; }
.heat .facts { margin: 0; }
.heat td, .heat thead th + th { padding-inline: 4px; text-align: center; }
.heat td { padding-block: 4px; vertical-align: middle; }
.heat button { width: 100%; padding-block: 10px; font-weight: 600; border-color: transparent; background: var(--well); }
.heat button[style] { background: color-mix(in oklch, light-dark(#b5e8cf, #14503a) var(--rate), light-dark(#f9bdb6, #702723)); }
details.card { margin-top: 8px; padding: 10px 16px; }
summary, dt, figcaption { font-weight: 600; }
dt { margin-top: 12px; font-size: 14px; }
dd .why { margin-top: 2px; }

.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 12px; }
.chart { padding: 14px 16px; }
.chart svg { display: block; width: 100%; overflow: visible; }
.chart text { font-size: 11px; fill: var(--soft); }
.rule { stroke: var(--line); }
.recorded { stroke: var(--soft); stroke-dasharray: 4 3; }
.point path { stroke: var(--tone); stroke-width: 1.5; }
.point circle { fill: var(--tone); }
.point text { fill: var(--tone); font-size: 12px; font-weight: 700; stroke: var(--card); stroke-width: 3; paint-order: stroke; }
.chart li { display: flex; gap: 8px; margin-top: 8px; font-size: 13px; }
.chart li small { display: block; font-size: 12px; }
.number { flex: none; width: 18px; height: 18px; border-radius: 50%; font-size: 11px; font-weight: 700;
  line-height: 18px; text-align: center; color: var(--card); background: var(--tone); }

dialog { width: min(1320px, 100vw - 24px); height: min(900px, 100vh - 24px); max-width: none; max-height: none; padding: 0;
  color: inherit; background: var(--card); border: 1px solid var(--line); border-radius: 14px; }
dialog[open] { display: grid; grid-template: auto minmax(0, 1fr) / 300px minmax(0, 1fr); }
dialog::backdrop { background: #080a0fb0; }
dialog header { grid-column: 1 / -1; display: flex; justify-content: space-between; gap: 16px; padding: 14px 20px;
  border-bottom: 1px solid var(--line); }
dialog form { flex: none; }
dialog h2 { margin: 0; font-size: 18px; letter-spacing: 0; }
dialog h3 { margin: 0 0 8px; }
#summary { color: var(--soft); font-size: 14px; }
dialog nav { display: flex; flex-direction: column; gap: 10px; padding: 12px; background: var(--page); }
#trials { flex: 1; min-height: 0; padding: 4px; overflow: auto; }
#trials option { padding: 6px 8px; border-radius: 5px; }
#trial { padding: 18px 20px; overflow: auto; outline-offset: -2px; }
#trial table { font-size: 14px; border-radius: 8px; }
#trial :is(th, td) { padding: 6px 12px; }
#trial th { font-size: 12px; white-space: nowrap; color: var(--soft); }
#trial td:not(:has(code), :last-child) { width: 1%; white-space: nowrap; }
#trial details { margin-top: 18px; font-size: 14px; }
#trial details pre, #trial pre + pre, .turn { margin-top: 6px; }
.reason { white-space: pre-wrap; }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; margin-bottom: 4px; }
.pair section { display: grid; grid-template-rows: auto 1fr; }
.turn { display: grid; grid-template-columns: 80px 1fr; gap: 8px; align-items: baseline; font-size: 13px; }
del, ins { text-decoration: underline 2px var(--tone); text-underline-offset: 3px; background: var(--wash); }
.removed { color: var(--bad); background: var(--bad-wash); }
.added { color: var(--good); background: var(--good-wash); }
.patch span { display: block; }
.hunk { color: var(--soft); }

@media (max-width: 760px) {
  :is(.grid, .heat) thead th:first-child { width: 130px; }
  .plan, .pair { grid-template-columns: 1fr; }
  dialog[open] { grid-template: auto 170px minmax(0, 1fr) / minmax(0, 1fr); }
}
`;
