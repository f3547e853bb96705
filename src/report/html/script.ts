import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { TRIAL_SCRIPT } from "./trial-script.js";

const CONTROLS = `
const byId = (id) => document.getElementById(id);
let data, groups, listed;

function openView(number) {
  data ??= JSON.parse(byId("data").textContent);
  const view = data.views[number];
  const shared = data.shared[view.shared];
  const cases = new Map(shared?.cases.map((one) => [one.id, one]));
  const entries = (results, who) => results.filter((result) => result.outcome !== "skipped").map((result) => {
    const one = cases.get(result.case);
    const name = shared ? (one ? one.baseline + " · " + one.label : result.case) + " · " : "";
    const draw = () => (shared ? comparison(result, one, who) : agentRun(result, view.instruction));
    return { name: name + "trial " + result.trial, outcome: result.outcome, draw };
  });
  const all = entries(view.results, "Candidate");
  groups = [
    ["Did not pass", all.filter((entry) => entry.outcome !== "pass")],
    ["All trials", all],
    ...(shared?.controls ?? []).map(({ judge, results }) => [
      judge ? "Control, judged by " + judge : "Control",
      entries(results, "Control"),
    ]),
  ].filter(([, members]) => members.length > 0);
  byId("title").textContent = plain(view.title);
  byId("summary").textContent = plain(view.summary);
  byId("filter").replaceChildren(...groups.map(([name, members]) => el("option", "", name + " (" + members.length + ")")));
  listTrials();
  document.querySelector("dialog").showModal();
}

function listTrials() {
  listed = groups[byId("filter").selectedIndex]?.[1] ?? [];
  const options = document.createDocumentFragment();
  for (const { name, outcome } of listed) options.append(el("option", "", SIGNS[outcome] + " " + name));
  byId("trials").replaceChildren(options);
  byId("trials").selectedIndex = 0;
  showTrial();
}

function showTrial() {
  const entry = listed[byId("trials").selectedIndex];
  const parts = entry ? [el("h3", "", badge(entry.outcome), " ", entry.name), entry.draw()] : ["No trial ran."];
  byId("trial").replaceChildren(el("div", "", parts));
  byId("trial").scrollTop = 0;
}

function sortBy(heading) {
  const index = heading.cellIndex;
  const rising = heading.ariaSort ? heading.ariaSort === "descending" : index === 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = rising ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[index].dataset.value);
    if (a === "" || b === "") return (a === "") - (b === "");
    return (index === 0 ? a.localeCompare(b) : a - b) * (rising ? 1 : -1);
  });
  body.append(...rows);
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

byId("filter").addEventListener("change", listTrials);
byId("trials").addEventListener("change", showTrial);
byId("theme").addEventListener("click", switchTheme);
document.querySelector("main").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.view) openView(button.dataset.view);
  else if (button?.hasAttribute("data-sort")) sortBy(button.parentElement);
});
`;

/** The page's one script: the browser build of the `diff` package under its licence, then our own. */
export function pageScript(): string {
  const folder = dirname(createRequire(import.meta.url).resolve("diff/package.json"));
  const read = (file: string): string => readFileSync(join(folder, file), "utf8");
  const script = `/* jsdiff\n${read("LICENSE")}*/\n${read("dist/diff.min.js")}\n;{${TRIAL_SCRIPT}${CONTROLS}}`;
  // The browser checks the script's digest after it has made every line end a line feed.
  return script.replaceAll("\r\n", "\n");
}
