import type { Child, Elements } from "./elements.js";
import type { Views } from "./views.js";

/** An input that was tried, or an agent's case, with all that it can be found by. */
interface Input {
  place: string;
  id?: string;
  name?: string;
  texts: unknown[];
}

/** The list of contents, made from the page's headings, and the search for an input. */
export function navigation({ el, byId, link }: Elements, { data, answersTo }: Views): void {
  const mostFound = 30;
  const [box, contents] = [byId("search") as HTMLInputElement, byId("contents")];

  let suite = "";
  for (const heading of document.querySelectorAll("main > section > :is(h2, h3, h4)")) {
    const name = heading.firstChild?.textContent?.trim() ?? "";
    if (heading.tagName === "H2") suite = name;
    let id = (heading.tagName === "H2" ? `suite ${name}` : `${suite} ${name}`).replace(/[^\p{L}\p{N}]+/gu, "-");
    while (byId(id)) id += "-";
    heading.id = id;
    contents.append(el("li", heading.tagName.toLowerCase(), link(`#${id}`, name)));
  }
  document.addEventListener("click", ({ target }) => {
    if (!(target as Element).closest("summary")) contents.closest("details")?.removeAttribute("open");
  });

  function inputs(): Input[] {
    const places = new Map(
      Object.values(data().views).map((view) => [`${view.place} ${"study" in view && view.study}`, view]),
    );
    return [...places.values()].flatMap(({ place, ...view }): Input[] =>
      "study" in view
        ? (data().studies[view.study] ?? []).map(({ id, baseline, file, label, task, conversation, reference }) => {
            return { place, id, name: baseline, texts: [baseline, file, label, task, conversation, reference] };
          })
        : [{ place, texts: [place, view.instruction] }],
    );
  }

  function textOf(value: unknown): string {
    return typeof value === "object"
      ? Object.values(value ?? {})
          .map(textOf)
          .join(" ")
      : String(value ?? "");
  }

  function found(query: string): Child {
    const all = inputs().filter(({ texts }) => textOf(texts).toLowerCase().includes(query.toLowerCase()));
    const rest =
      all.length > mostFound
        ? `The first ${mostFound} of ${all.length}.`
        : all.length === 0 && "No input that was tried has that.";
    const items = all
      .slice(0, mostFound)
      .map(({ place, id, name }) =>
        el("li", "links", el("b", "", name ?? place), name && el("small", "", place), answersTo(place, id)),
      );
    return [items, rest && el("li", "empty", rest)];
  }

  const search = (): void => byId("found").replaceChildren(el("ul", "", box.value.trim() && found(box.value.trim())));
  box.addEventListener("input", () => {
    history.replaceState(null, "", `#${new URLSearchParams({ search: box.value })}`);
    search();
  });
  box.value = new URLSearchParams(location.hash.slice(1)).get("search") ?? "";
  search();
}
