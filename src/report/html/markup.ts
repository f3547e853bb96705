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

/** A table that scrolls, by keyboard too, where the screen is too small for it. Rows after the `first` wait for a button. */
export function table(name: string, className: string, head: Markup[], rows: Markup[][], first = rows.length): Markup {
  const all = rows.map((cells) => html`<tr>${cells}</tr>`);
  const more =
    all.length > first &&
    html`<button type="button" class="rest">Show all ${all.length} rows<template>${all.slice(first)}</template></button>`;
  return html`<div class="card scroll" role="region" tabindex="0" aria-label="${name}"><table class="${className}" style="--columns:${head.length - 1}">
<thead><tr>${head}</tr></thead><tbody>${all.slice(0, first)}</tbody></table></div>${more}`;
}

/** The heading of a table's column. A model's name may break after its provider. */
export function column(heading: string): Markup {
  return html`<th scope="col">${heading.split(/(?<=[/_])/).map((part) => html`${part}<wbr>`)}</th>`;
}

function write(value: Content): string {
  if (value instanceof Markup) return value.source;
  if (Array.isArray(value)) return value.map(write).join("");
  if (value === false || value === null || value === undefined) return "";
  return plainText(String(value)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
