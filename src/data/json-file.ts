import { readFile, stat } from "node:fs/promises";
import { errorCode, errorMessage } from "./errors.js";

const MAX_MEBIBYTES = 128;
const MAX_DEPTH = 200;
const MAX_LIST_LENGTH = 1_000_000;
const MAX_VALUES = 5_000_000;

/** The value in a JSON file. A file that is missing, damaged or past the limits is an error that names it. */
export async function readJsonFile(path: string): Promise<unknown> {
  return parseJson(await readTextFile(path), path);
}

/** The text of a UTF-8 file that is within the size limit, without its byte-order mark. */
export async function readTextFile(path: string): Promise<string> {
  const unreadable = (error: unknown): never => {
    const cause = errorCode(error) === "ENOENT" ? "there is no such file" : `cannot be read (${errorMessage(error)})`;
    throw new Error(`${path}: ${cause}. Check the path.`, { cause: error });
  };
  const file = await stat(path).catch(unreadable);
  if (!file.isFile()) throw new Error(`${path}: not a file. Give the path of a file.`);
  if (file.size > MAX_MEBIBYTES * 2 ** 20) {
    throw new Error(`${path}: the file is over the size limit of ${MAX_MEBIBYTES} MiB. Use a smaller one.`);
  }
  return new TextDecoder().decode(await readFile(path).catch(unreadable));
}

/** Parses JSON that is within the limits on nesting and length. `where` starts every error message. */
export function parseJson(text: string, where: string): unknown {
  const excess = findExcess(text);
  if (excess) throw new Error(`${where}: ${excess}. Check that this is the right file, or make it smaller.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${where}: ${describeDamage(text, errorMessage(error))}`);
  }
}

/** Measures the text itself, since parsing is what would exhaust the memory. */
function findExcess(text: string): string | undefined {
  const commas: number[] = [];
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      at = endOfString(text, at);
    } else if (char === "[" || char === "{") {
      values++;
      if (commas.push(0) > MAX_DEPTH) return `nesting is deeper than the limit of ${MAX_DEPTH} levels`;
    } else if (char === "]" || char === "}") {
      commas.pop();
    } else if (char === "," && commas.length > 0) {
      values++;
      const count = (commas.pop() ?? 0) + 1;
      if (count >= MAX_LIST_LENGTH) return `a list is longer than the limit of ${counted(MAX_LIST_LENGTH)} items`;
      commas.push(count);
    }
    if (values > MAX_VALUES) return `it holds more than the limit of ${counted(MAX_VALUES)} values`;
  }
  return undefined;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at > 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function counted(count: number): string {
  return count.toLocaleString("en-US");
}

/** Leaves out the parser's own message, which quotes text that may hold a secret. */
function describeDamage(text: string, parserMessage: string): string {
  const lineAt = (position: number): number => text.slice(0, position).split("\n").length;
  const conflict = /^<{7} /m.exec(text);
  if (conflict) return `line ${lineAt(conflict.index)} starts a merge conflict. Resolve it.`;
  const position = /at position (\d+)/.exec(parserMessage)?.[1];
  const place = position ? ` at line ${lineAt(Number(position))}` : "";
  return `not valid JSON${place}; the file is damaged or cut short. Restore it, or make it again.`;
}
