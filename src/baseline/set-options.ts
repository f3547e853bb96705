import type { AnyNode, ObjectExpression } from "acorn";
import type MagicString from "magic-string";
import type { Json } from "../data/json.js";
import type { Written } from "./model-site.js";
import { keyOf, textOf } from "./script-facts.js";

/**
 * Sets some options of an `agent()` call in the script's own style, and removes those that are `undefined`. It tells
 * whether it could, which it cannot where the script works one of them out as it runs.
 */
export function setOptions(code: MagicString, { node }: Written, options: [string, Json | undefined][]): boolean {
  const [prompt, given] = node.arguments;
  if (!prompt || prompt.type === "SpreadElement" || (given && given.type !== "ObjectExpression")) return false;
  const { original } = code;
  const added: string[] = [];
  for (const [key, value] of options) {
    const own = given?.properties.filter((one) => one.type === "Property").findLast((one) => keyOf(one) === key);
    if (own ? !isSpeltOut(own.value) : value === undefined) return false;
    const isSingle = /['"]/.exec(original.slice((own?.value ?? given ?? prompt).start) + original)?.[0] === "'";
    const isPlain = typeof value === "string" && !/['\\\n]/.test(value);
    const text = isSingle && isPlain ? `'${value}'` : JSON.stringify(value);
    if (!own) added.push(`${key}: ${text}`);
    else if (value !== undefined) code.update(own.value.start, own.value.end, text);
    else code.remove(own.start, own.end + (/^\s*,[ \t]*/.exec(original.slice(own.end))?.[0].length ?? 0));
  }
  if (added.length > 0 && given) addTo(code, given, added);
  else if (added.length > 0) {
    // The parentheses around a prompt are not part of its node.
    const end = prompt.end + (/^(\s*\))*/.exec(original.slice(prompt.end, node.end - 1))?.[0].length ?? 0);
    code.appendLeft(end, `, { ${added.join(", ")} }`);
  }
  return true;
}

/** New options go first, where no comma or comment is in the way, unless they must override a spread. */
function addTo(code: MagicString, { start, properties }: ObjectExpression, added: string[]): void {
  const spread = properties.findLast(({ type }) => type === "SpreadElement");
  const next = spread ?? properties[0];
  const gap = /\r?\n[ \t]*$/.exec(code.original.slice(start, next?.start))?.[0] ?? " ";
  if (!next) code.appendLeft(start + 1, ` ${added.join(", ")} `);
  else if (spread) code.appendLeft(spread.end, added.map((one) => `,${gap}${one}`).join(""));
  else code.appendLeft(next.start, added.map((one) => `${one},${gap}`).join(""));
}

function isSpeltOut(node: AnyNode): boolean {
  if (node.type !== "ObjectExpression") return node.type === "Literal" || textOf(node) !== undefined;
  return node.properties.every((one) => one.type === "Property" && isSpeltOut(one.value));
}
