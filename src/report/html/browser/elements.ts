/// <reference lib="dom" />

/** What an element can hold. Whatever is falsy is left out. */
export type Child = Node | string | false | null | undefined | Child[];
export type Elements = ReturnType<typeof elements>;

/** Makes elements and text nodes, and never reads text as HTML. Characters that match `active` are spelt out. */
export function elements(active: RegExp) {
  const spell = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const plain = (text: string): string => text.replaceAll("\r\n", "\n").replace(active, spell);
  const isRecord = (value: unknown): value is Record<string, unknown> =>
    typeof value === "object" && value !== null && !Array.isArray(value);
  const sorted = (_: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

  function add(parent: HTMLElement, child: Child): void {
    if (Array.isArray(child)) for (const one of child) add(parent, one);
    else if (child) parent.append(typeof child === "string" ? plain(child) : child);
  }

  function el(tag: string, className: string, ...children: Child[]): HTMLElement {
    const element = document.createElement(tag);
    if (className) element.className = className;
    add(element, children);
    return element;
  }

  const row = (tag: string, cells: Child[]): HTMLElement =>
    el(
      "tr",
      "",
      cells.map((cell) => el(tag, "", cell)),
    );

  return {
    el,
    row,
    plain,
    isRecord,
    byId: (id: string): HTMLElement => document.getElementById(id) as HTMLElement,
    link: (href: string, text: string): HTMLElement => Object.assign(el("a", "", text), { href }),
    /** JSON with its keys in order, so that equal values read the same. */
    json: (value: unknown): string => JSON.stringify(value, sorted, 2) ?? "",
    part: (heading: Child, ...content: Child[]): HTMLElement => el("section", "", el("h4", "", heading), content),
    grid: (className: string, headings: Child[], rows: Child[]): HTMLElement =>
      el("table", `card ${className}`, row("th", headings), rows),
  };
}
