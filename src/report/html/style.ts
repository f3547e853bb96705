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
html { scroll-padding-top: 76px; }
html:has(dialog[open]) { overflow: hidden; }
a { color: var(--accent); }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: break-word;
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", sans-serif; font-variant-numeric: tabular-nums; }
body > header, main { padding-inline: max(16px, 50% - 620px); }
body > header { display: flex; flex-wrap: wrap; gap: 4px 16px; align-items: center; padding-block: 12px;
  background: var(--card); border-bottom: 1px solid var(--line); }
body > header p { color: var(--soft); }
body > header:has(nav) { position: sticky; top: 0; z-index: 3; }
body > header nav { position: relative; display: flex; gap: 12px; align-items: center; margin-left: auto; font-size: 13px; white-space: nowrap; }
#search { flex: 1; min-width: 0; }
#contents { position: absolute; top: 40px; right: 0; width: 100%; max-height: 70vh; padding: 10px 16px; overflow: auto; white-space: normal;
  line-height: 2; box-shadow: 0 8px 24px #0003; }
#contents .h2 { font-weight: 600; }
#contents .h3 { padding-left: 14px; }
#contents .h4 { padding-left: 28px; }
#found { flex-basis: 100%; max-height: 40vh; overflow: auto; }
#found li { padding: 6px 2px; border-top: 1px solid var(--line); }
.links { display: flex; flex-wrap: wrap; gap: 2px 14px; margin-bottom: 8px; font-size: 13px; }
#found .links { margin: 0; }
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
button, select, input { font: inherit; font-size: 13px; color: var(--ink); background: var(--card);
  border: 1px solid var(--line); border-radius: 7px; padding: 5px 11px; }
button, summary { cursor: pointer; }
button:hover { border-color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

.card { background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
.scroll { position: relative; max-height: 80vh; overflow: auto; scroll-padding: 70px 0 0 150px; }
.scroll th { position: sticky; z-index: 1; background: var(--card); }
.scroll th:first-child { left: 0; }
.scroll thead th { top: 0; }
.scroll thead th:first-child { z-index: 2; }
.rest { margin-top: 6px; }
.advice { padding: 16px 18px; border-left: 4px solid var(--accent); }
.advice p { font-size: 18px; line-height: 1.45; }
.glance { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 4px 12px; margin-top: 12px; padding-block: 12px; font-size: 14px;
  border-top: 1px solid var(--line); }
.glance dt { margin: 0; }
.glance:last-child { padding-bottom: 0; }
.glance + .why { margin: 0; padding-top: 12px; border-top: 1px solid var(--line); }
.alert { margin-top: 16px; padding: 12px 16px; background: var(--wash); border: 1px solid var(--tone); border-radius: 10px; }
.alert h2 { margin: 0; font-size: 16px; letter-spacing: 0; color: var(--tone); }
main > .notes { margin-top: 28px; }
.notes { color: var(--soft); font-size: 14px; }
.notes li + li, .why li + li, .facts li + li { margin-top: 4px; }
.why { margin-top: 8px; font-size: 14px; }
.facts { margin-top: 6px; }
.badge { display: inline-block; padding: 2px 10px; border-radius: 99px; font-size: 13px; font-weight: 600;
  white-space: nowrap; color: var(--tone); background: var(--wash); }
.bar { position: relative; display: block; max-width: 260px; height: 6px; margin: 8px 5px 10px 0; border-radius: 3px;
  --band: color-mix(in srgb, var(--tone) 45%, var(--card));
  background: linear-gradient(90deg, var(--line) var(--low), var(--band) var(--low) var(--high), var(--line) var(--high)); }
.bar::after { content: ""; position: absolute; left: var(--rate); width: 10px; height: 10px; margin: -2px -5px;
  border-radius: 50%; background: var(--tone); }

table { width: 100%; border-spacing: 0; }
th, td { padding: 12px 16px; text-align: left; vertical-align: top; }
tr + tr > *, thead + tbody tr > * { border-top: 1px solid var(--line); }
thead th { padding-block: 10px; font-size: 13px; vertical-align: bottom; color: var(--soft); }
.grid { table-layout: fixed; min-width: calc(220px + var(--columns) * 300px); }
.grid thead th:first-child { width: 220px; }
.grid td { border-left: 1px solid var(--line); }
.grid thead th + th { color: var(--ink); border-left: 1px solid var(--line); }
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
.heat .badge { padding: 0 8px; font-size: 12px; }
.heat .facts { margin: 0; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.heat td, .heat thead th + th { padding-inline: 4px; text-align: center; }
.heat td { padding-block: 4px; vertical-align: middle; }
.heat a { display: block; padding: 10px 4px; font-size: 13px; font-weight: 600; color: inherit; text-decoration: none; border-radius: 7px; background: var(--well); }
.heat a[style] { background: color-mix(in oklch, light-dark(#b5e8cf, #14503a) var(--rate), light-dark(#f9bdb6, #702723)); }
details.card { margin-top: 8px; padding: 10px 16px; }
summary, dt, figcaption { font-weight: 600; }
dt { margin-top: 12px; font-size: 14px; }
dd .why { margin-top: 2px; }

.verdicts .card + .card { margin-top: 10px; }
.verdict { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 2px 24px; padding: 12px 18px; }
.verdict + .verdict { border-top: 1px solid var(--line); }
.verdict.head { align-items: end; padding-block: 9px; }
.verdict h4 { margin: 0; font-size: 15px; }
.verdict h4 a { white-space: nowrap; }
.verdict p { margin-top: 4px; }
.verdict .more { grid-column: 1 / -1; position: relative; }
.verdict summary { width: fit-content; margin-top: 4px; font-size: 13px; color: var(--accent); }
.verdict .more a { font-size: 13px; font-weight: 600; }
.verdict details:not([open]) { display: inline-block; margin-right: 14px; }
.axis { position: relative; height: 18px; font-size: 12px; color: var(--soft); white-space: nowrap; }
.axis span { position: absolute; }
.track { position: relative; height: 26px; border-radius: 4px;
  background: linear-gradient(90deg, var(--good-wash) var(--margin), var(--well) var(--margin)); }
.track::before { content: ""; position: absolute; inset: 0 calc(100% - var(--margin)) 0 var(--zero);
  border-left: 1px dotted var(--soft); border-right: 2px solid var(--soft); }
.track i { position: absolute; inset: 11px calc(100% - var(--high)) 11px var(--low); border-radius: 2px; background: var(--tone); }
.track::after { content: ""; position: absolute; top: 7px; left: calc(var(--at) - 6px); width: 12px; height: 12px;
  border-radius: 50%; background: var(--tone); }
.money { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 3fr); gap: 12px 24px; padding: 16px 18px; }
.money dt { margin: 0; }
.money dt small { display: block; margin: 0; }
.sum { display: flex; gap: 8px; align-items: center; font-size: 14px; white-space: nowrap; }
.sum i { flex: none; width: calc((100% - 12em) * var(--share)); min-width: 1px; height: 14px; border-radius: 3px;
  background: var(--soft); }
.cascades { display: flex; flex-wrap: wrap; gap: 8px 24px; align-items: center; padding: 16px 18px; }
.cascades svg { flex: 0 1 640px; min-width: 0; font-size: 11px; fill: var(--soft); }
.cascades :is(g, li) { --rule: oklch(62% 0.17 calc(265 + var(--at) * 137)); }
.cascades g { fill: var(--rule); }
.cascades polyline { fill: none; stroke: var(--rule); stroke-width: 1.5; }
.cascades .grid { stroke: var(--line); }
.cascades .margin { stroke: var(--soft); stroke-width: 2; }
.cascades .chosen { fill: var(--ink); stroke: var(--card); stroke-width: 3; paint-order: stroke; font-weight: 600; }
.cascades ul { margin: 0; padding-left: 18px; font-size: 14px; }
.cascades li::marker { color: var(--rule); font-size: 1.3em; }
.sum.after i { background: var(--accent); }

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
#trial { padding: 18px 20px; overflow: auto; overscroll-behavior: contain; outline-offset: -2px; }
#trial table { font-size: 14px; border-radius: 8px; }
#trial :is(th, td) { padding: 6px 12px; }
#trial th { font-size: 12px; white-space: nowrap; color: var(--soft); }
#trial td:not(:has(code), :last-child) { width: 1%; white-space: nowrap; }
.checks td { overflow-wrap: anywhere; }
.reason { white-space: pre-wrap; }
.sides { table-layout: fixed; }
#trial .sides :is(th, td) { width: auto; white-space: normal; }
#trial .sides th:first-child { width: 22%; }
.sides th small { display: block; font-size: 12px; }
.sides pre, .turn pre { padding: 0; border: 0; background: none; }
.folded button { border: 0; padding-left: 0; color: var(--accent); }
.same { color: var(--soft); }
.fails td:first-child { font-weight: 600; color: var(--bad); box-shadow: inset 3px 0 var(--bad); }
.turn { display: grid; grid-template-columns: 70px minmax(0, 1fr); gap: 8px; align-items: baseline; margin-top: 6px; font-size: 14px; }
.turn > b { font-size: 12px; color: var(--soft); }
.turn > div { width: fit-content; padding: 8px 12px; white-space: pre-wrap; background: var(--well); border-radius: 10px; }
.turn.user > div { background: var(--accent-wash); }
del, ins { text-decoration: underline 2px var(--tone); text-underline-offset: 3px; background: var(--wash); }
.removed { color: var(--bad); background: var(--bad-wash); }
.added { color: var(--good); background: var(--good-wash); }
.patch span { display: block; }
.hunk { color: var(--soft); }

@media (max-width: 760px) {
  body > header:has(nav) { position: relative; }
  body > header nav { flex-basis: 100%; gap: 6px; min-width: 0; }
  body > header :is(input, button) { padding-inline: 6px; }
  #trial table.checks td { width: auto; }
  .grid thead th:first-child { width: 130px; }
  .heat { table-layout: auto; min-width: 0; }
  .heat thead th:first-child { width: auto; }
  .heat tbody th, .leaderboard tbody th { min-width: 120px; max-width: 50vw; }
  .heat .facts { contain: inline-size; }
  .heat a { min-width: 76px; }
  .scroll th { padding-inline: 10px; }
  .advice p { font-size: 16px; }
  :is(.sides, .checks), :is(.sides, .checks) tr { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); }
  :is(.sides, .checks) tr, .sides td:first-child, .checks td { grid-column: 1 / -1; }
  .sides tr[hidden], .sides th:first-child, .checks tr:first-child { display: none; }
  :is(.sides, .checks) td + td { border-top: 0; }
  .turn, .glance, .verdict, .money { grid-template-columns: minmax(0, 1fr); gap: 6px; }
  dialog h2 { font-size: 15px; }
  #trial { padding: 12px; }
  #trial :is(th, td) { padding: 6px; }
  dialog[open] { grid-template: auto 140px minmax(0, 1fr) / minmax(0, 1fr); }
}
`;
