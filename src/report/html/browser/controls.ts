import type { Elements } from "./elements.js";

/** Makes the tables and the theme's button work. */
export function controls({ byId }: Elements): void {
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

  /** A table of links is one stop for the Tab key, at the link that last had the focus. */
  function rove(table: Element, stop = table.querySelector("a")): void {
    for (const link of table.querySelectorAll("a")) link.tabIndex = link === stop ? 0 : -1;
  }

  function moveFocus(table: HTMLTableElement, event: KeyboardEvent): void {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    let cell = (event.target as Element).closest("td") ?? undefined;
    if (!step || !cell || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [down = 0, right = 0] = step;
    do cell = table.rows[(cell.parentElement as HTMLTableRowElement).rowIndex + down]?.cells[cell.cellIndex + right];
    while (cell && !cell.querySelector("a"));
    cell?.querySelector("a")?.focus();
  }

  function showRest(button: HTMLElement): void {
    const body = button.previousElementSibling?.querySelector("tbody");
    const rest = button.querySelector("template")?.content;
    const next = rest?.querySelector("a");
    body?.append(rest ?? "");
    button.remove();
    next?.focus();
  }

  for (const table of document.querySelectorAll<HTMLTableElement>("table.heat")) {
    table.parentElement?.removeAttribute("tabindex");
    rove(table);
    table.addEventListener("focusin", ({ target }) => rove(table, target as HTMLAnchorElement));
    table.addEventListener("keydown", (event) => moveFocus(table, event));
  }
  for (const button of document.querySelectorAll<HTMLElement>(".rest"))
    button.addEventListener("click", () => showRest(button));
  for (const button of document.querySelectorAll("[data-sort]"))
    button.addEventListener("click", () => sortBy(button.parentElement as HTMLTableCellElement));
  byId("theme").addEventListener("click", switchTheme);
}
