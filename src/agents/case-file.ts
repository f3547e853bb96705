import type { Document } from "yaml";
import { errorMessage } from "../data/errors.js";
import { isRecord } from "../data/json.js";
import { parseJson, readTextFile } from "../data/json-file.js";

type Yaml = typeof import("yaml");

const MAX_YAML_CHARACTERS = 4 * 2 ** 20;
const MAX_YAML_VALUES = 2_000_000;

/** The cases in a JSON or YAML file, not yet checked. `where` starts every error message. */
export async function readCaseFile(file: string, where: string): Promise<unknown[]> {
  const text = await readTextFile(file);
  if (/\.json$/i.test(file)) return casesIn(parseJson(text, where), where, []);
  if (text.length > MAX_YAML_CHARACTERS)
    throw new Error(`${where}: the file is over the limit of 4 MiB for YAML. Split it, or write JSON.`);
  const yaml = await import("yaml");
  return yaml.parseAllDocuments(text.replace(/\r\n?/g, "\n"), { merge: true }).flatMap((document) => {
    const { value, anchored } = readDocument(yaml, document, where);
    return casesIn(value ?? [], where, anchored);
  });
}

/** One case, a list of them, or a list under `cases`, beside keys that are only there for their anchors. */
function casesIn(value: unknown, where: string, anchored: string[]): unknown[] {
  if (!isRecord(value) || !("cases" in value)) return [value].flat();
  const stray = Object.keys(value).find((key) => key !== "cases" && !anchored.includes(key));
  if (stray) throw new Error(`${where}: "${stray}" beside "cases" would have no effect. Put it in the cases.`);
  return [value.cases ?? []].flat();
}

/** Aliases are limited by what they expand to, and not by their number: one anchor may well serve every case. */
function readDocument(yaml: Yaml, document: Document, where: string): { value: unknown; anchored: string[] } {
  const sizes = new Map<string, number>();
  const anchored: string[] = [];
  const sizeOf = (node: unknown): number => {
    if (yaml.isAlias(node)) return sizes.get(node.source) ?? 1;
    if (yaml.isPair(node)) {
      const before = sizes.size;
      const size = sizeOf(node.key) + sizeOf(node.value);
      if (sizes.size > before) anchored.push(String(node.key));
      return size;
    }
    if (!yaml.isNode(node)) return 0;
    // An alias inside its own anchor never ends.
    if (node.anchor) sizes.set(node.anchor, Number.POSITIVE_INFINITY);
    const size = yaml.isCollection(node) ? node.items.map(sizeOf).reduce((sum, one) => sum + one, 1) : 1;
    if (node.anchor) sizes.set(node.anchor, size);
    return size;
  };
  if (sizeOf(document.contents) > MAX_YAML_VALUES)
    throw new Error(`${where}: its aliases expand to over 2,000,000 values. Look for aliases that repeat each other.`);
  try {
    if (document.errors[0]) throw document.errors[0];
    return { value: document.toJS({ maxAliasCount: -1 }), anchored };
  } catch (cause) {
    throw new Error(`${where}: not valid YAML: ${errorMessage(cause).replace(/:?\n.*/s, "")}`, { cause });
  }
}
