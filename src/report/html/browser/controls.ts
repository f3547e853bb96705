import type { Trial } from "../../../verdict/trial.js";
import type { PageData } from "../trial-data.js";
import type { Child, Elements } from "./elements.js";
import type { Trials } from "./trials.js";

/** A trial in the dialog's list. */
interface Entry {
  name: string;
  outcome: Trial["outcome"];
  draw(): Child;
}

/** Makes the page's buttons work: the dialog of trials, the leaderboard's sorting and the theme. */
export function controls({ el, plain }: Elements, { signs, badge, comparison, agentRun }: Trials): void {
  const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
  const [filter, list] = [byId("filter"), byId("trials")] as [HTMLSelectElement, HTMLSelectElement];
  let data: PageData | undefined;
  let groups: [name: string, entries: Entry[]][] = [];

  /** With `only`, the position of a case, it opens on that case's trials. The control's are listed last. */
  function openView(number: number, only: number | undefined, onControl: boolean): void {
    data ??= JSON.parse(byId("data").textContent ?? "") as PageData;
    const view = data.views[number];
    if (!view) return;
    const shared = "shared" in view ? data.shared[view.shared] : undefined;
    const cases = new Map(shared?.cases.map((one) => [one.id, one]));
    const entries = (results: Trial[], who: string): Entry[] =>
      results
        .filter(
          (result) => result.outcome !== "skipped" && (only === undefined || result.case === shared?.cases[only]?.id),
        )
        .map((result) => {
          const one = cases.get(result.case);
          const name = `${one ? `${one.baseline} · ${one.label}` : result.case} · trial ${result.trial}`;
          const file = el("p", "empty", one?.file);
          return { name, outcome: result.outcome, draw: () => [file, comparison(result, one, who)] };
        });
    const all =
      "shared" in view
        ? entries(view.results, "Candidate")
        : view.results.map((one) => ({
            name: `trial ${one.trial}`,
            outcome: one.outcome,
            draw: () => agentRun(one, view.instruction),
          }));
    const again = (shared?.controls ?? []).map(({ judge, results }): (typeof groups)[number] => [
      `The recorded model, asked again${judge ? `, judged by ${judge}` : ""}`,
      entries(results, "Asked again"),
    ]);
    groups = [["Did not pass", all.filter(({ outcome }) => outcome !== "pass")], ["All trials", all], ...again];
    groups = groups.filter(([, members]) => members.length > 0);
    byId("title").textContent = plain(view.title);
    byId("summary").textContent = plain(view.summary);
    filter.replaceChildren(...groups.map(([name, members]) => el("option", "", `${name} (${members.length})`)));
    if (onControl) filter.selectedIndex = groups.length - 1;
    listTrials();
    document.querySelector("dialog")?.showModal();
  }

  const listed = (): Entry[] => groups[filter.selectedIndex]?.[1] ?? [];

  function listTrials(): void {
    const options = document.createDocumentFragment();
    for (const { name, outcome } of listed()) options.append(el("option", "", `${signs[outcome]} ${name}`));
    list.replaceChildren(options);
    list.selectedIndex = 0;
    showTrial();
  }

  function showTrial(): void {
    const entry = listed()[list.selectedIndex];
    const parts = entry ? [el("h3", "", badge(entry.outcome), " ", entry.name), entry.draw()] : "No trial ran.";
    byId("trial").replaceChildren(el("div", "", parts));
    byId("trial").scrollTop = 0;
  }

  function sortBy(heading: HTMLTableCellElement): void {
    const index = heading.cellIndex;
    const rising = heading.ariaSort ? heading.ariaSort === "descending" : index === 0;
    for (const other of Array.from(heading.parentElement?.children ?? [])) other.ariaSort = null;
    heading.ariaSort = rising ? "ascending" : "descending";
    const body = heading.closest("table")?.tBodies[0];
    const rows = Array.from(body?.rows ?? []).sort((first, second) => {
      const [a = "", b = ""] = [first, second].map((row) => row.cells[index]?.dataset.value);
      if (a === "" || b === "") return Number(a === "") - Number(b === "");
      return (index === 0 ? a.localeCompare(b) : Number(a) - Number(b)) * (rising ? 1 : -1);
    });
    body?.append(...rows);
  }

  function switchTheme(): void {
    const { style } = document.documentElement;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  }

  filter.addEventListener("change", listTrials);
  list.addEventListener("change", showTrial);
  byId("theme").addEventListener("click", switchTheme);
  document.querySelector("main")?.addEventListener("click", ({ target }) => {
    const button = (target as Element).closest("button");
    const { view, case: only, again, sort } = button?.dataset ?? {};
    if (view) openView(Number(view), only === undefined ? undefined : Number(only), again !== undefined);
    else if (sort !== undefined) sortBy(button?.parentElement as HTMLTableCellElement);
  });
}
