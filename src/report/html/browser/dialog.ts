import type { Elements } from "./elements.js";
import type { TrialRenderer } from "./trials.js";
import type { Views, ViewTrial } from "./views.js";

/** The dialog of trials. It shows what the page's address names, so links, reload and Back need nothing more. */
export function dialog({ el, byId, plain }: Elements, { signs, badge }: TrialRenderer, { data, entries }: Views): void {
  const box = document.querySelector("dialog") as HTMLDialogElement;
  const [filter, list] = [byId("filter"), byId("trials")] as [HTMLSelectElement, HTMLSelectElement];
  const address = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));
  let groups: { name: string; members: ViewTrial[] }[] = [];
  const listed = (): ViewTrial[] => groups[filter.selectedIndex]?.members ?? [];

  function follow(): void {
    const { view: id, input, show, trial } = Object.fromEntries(address());
    const view = id !== undefined && Object.hasOwn(data().views, id) && data().views[id];
    if (id === undefined) box.close();
    else if (!box.open) box.showModal();
    const all = view ? entries(view) : [];
    groups = [
      { name: "This input", members: all.filter((one) => input !== undefined && one.input === input) },
      { name: "Did not pass", members: all.filter(({ outcome }) => outcome !== "pass") },
      { name: "All trials", members: all },
    ].filter(({ members }) => members.length > 0);
    byId("title").textContent = plain(view ? `${view.place}: ${view.name}` : "This report has no such trials");
    byId("summary").textContent = plain(view ? view.summary : (id ?? ""));
    const holding = groups.filter(({ members }) => members.some(({ key }) => key === trial));
    const chosen = holding.find(({ name }) => name === show) ?? holding[0] ?? groups[0];
    filter.replaceChildren(...groups.map(({ name, members }) => el("option", "", `${name} (${members.length})`)));
    filter.selectedIndex = chosen ? groups.indexOf(chosen) : -1;
    listTrials(trial);
  }

  function listTrials(wanted?: string): void {
    const options = document.createDocumentFragment();
    for (const { name, outcome } of listed()) options.append(el("option", "", `${signs[outcome]} ${name}`));
    list.replaceChildren(options);
    const first = listed().find(({ key }) => key === wanted) ?? listed().find(({ outcome }) => outcome !== "pass");
    list.selectedIndex = first ? listed().indexOf(first) : 0;
    showTrial();
  }

  function showTrial(): void {
    const entry = listed()[list.selectedIndex];
    const parts = entry && [el("h3", "", badge(entry.outcome), " ", entry.name), entry.draw()];
    byId("trial").replaceChildren(el("div", "", parts));
    byId("trial").scrollTop = 0;
    if (!entry) return;
    const now = { ...Object.fromEntries(address()), show: groups[filter.selectedIndex]?.name ?? "", trial: entry.key };
    history.replaceState(null, "", `#${new URLSearchParams(now)}`);
  }

  filter.addEventListener("change", () => listTrials());
  list.addEventListener("change", showTrial);
  box.addEventListener("close", () => {
    if (!box.open && address().has("view")) history.pushState(null, "", location.href.replace(/#.*/s, ""));
  });
  addEventListener("hashchange", follow);
  follow();
}
