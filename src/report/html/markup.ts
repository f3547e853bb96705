import { plainText } from "../plain-text.js";

/** HTML that is safe to send as it is. Only `html` makes it from text. */
export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | null | undefined | Content[];

/** A template in which every value is text, unless it is `Markup`. Lists are joined; `false` and `null` are nothing. */
export function html(template: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(template.reduce((source, piece, index) => source + write(values[index - 1]) + piece));
}

/** Sentences as a list; nothing if there are none. */
export function sentences(lines: string[], className: string): Markup | false {
  const items = lines.filter(Boolean).map((line) => html`<li>${line}</li>`);
  return items.length > 0 && html`<ul class="${className}">${items}</ul>`;
}

/** A table that scrolls sideways, by keyboard too, where the screen is too narrow for it. */
export function table(name: string, className: string, head: Markup[], rows: Markup[][]): Markup {
  return html`<div class="card scroll" role="region" tabindex="0" aria-label="${name}"><table class="${className}" style="--columns:${head.length - 1}">
<thead><tr>${head}</tr></thead><tbody>${rows.map((cells) => html`<tr>${cells}</tr>`)}</tbody></table></div>`;
}

/** The heading of a table's column. */
export function column(heading: string): Markup {
  return html`<th scope="col">${heading}</th>`;
}

function write(value: Content): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(write).join("");
  if (value === false || value === null || value === undefined) return "";
  return plainText(String(value)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
