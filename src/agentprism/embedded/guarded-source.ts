import type { AnyNode } from "acorn";
import { parseProgram } from "../../baseline/script.js";
import { walk } from "../../baseline/syntax.js";
import { WorkflowError } from "../../data/errors.js";

const GUARD = "__workflowGuard";

const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/g;
const OPEN = "/*guard:*/";
const CLOSE = "/*:guard*/";
const HEAD = `"use strict"; (${GUARD}) => (async () => {\n`;

/** A script's body, made to call a guard on entering any function or loop body. */
interface GuardedSource {
  /** Evaluates to a function that takes the guard and runs the script. */
  code: string;
  /** The `line:column` in the script's body of an offset in `code`. */
  locate(offset: number): string;
}

/**
 * Adds the guard calls. `vm`'s own time limit would not do: it sees nothing after the first `await`, and stopping
 * a microtask with it aborts any process that uses async hooks.
 */
export function guardSource(body: string): GuardedSource {
  const insertions = guardCalls(body);
  const source = `${body}\n})()`;
  const shifts: { from: number; by: number }[] = [];
  let code = HEAD;
  let copied = 0;
  for (const { at, text } of insertions) {
    code += `${source.slice(copied, at)}${OPEN}${text}${CLOSE}`;
    copied = at;
    shifts.push({ from: code.length, by: code.length - at });
  }
  const lineStarts = [0, ...Array.from(source.matchAll(LINE_BREAK), (end) => end.index + end[0].length)];
  return {
    code: code + source.slice(copied),
    locate(offset) {
      const at = offset - (shifts.findLast(({ from }) => from <= offset)?.by ?? HEAD.length);
      const line = lineStarts.findLastIndex((start) => start <= at);
      return `${line + 1}:${at - (lineStarts[line] ?? 0) + 1}`;
    },
  };
}

/** A function's text as its author wrote it. */
export function withoutGuards(text: string): string {
  // An arrow function's text ends with its last token, which leaves the closing mark out.
  return text.replace(/\/\*guard:\*\/.*?(\/\*:guard\*\/|$)/g, "");
}

function guardCalls(body: string): { at: number; text: string }[] {
  const insertions: { at: number; text: string }[] = [];
  walk(
    parseProgram(body),
    (node) => {
      if (/^(Import|Export).*Declaration$/.test(node.type)) {
        throw new WorkflowError("A workflow script cannot import, and exports only meta.", "SCRIPT_ERROR");
      }
      const inner = repeatable(node);
      if (!inner) return;
      if (inner.type === "BlockStatement") insertions.push({ at: inner.start + 1, text: `${GUARD}();` });
      else insertions.push({ at: inner.start, text: isArrow(node) ? `(${GUARD}(),` : `{${GUARD}();` });
    },
    (node) => {
      const inner = repeatable(node);
      if (!inner || inner.type === "BlockStatement") return;
      insertions.push({ at: inner.end, text: isArrow(node) ? ")" : "}" });
    },
  );
  // The sort is stable, so where two bodies end together the inner one still closes first.
  return insertions.sort((a, b) => a.at - b.at);
}

function isArrow(node: AnyNode): boolean {
  return node.type === "ArrowFunctionExpression";
}

function repeatable(node: AnyNode): AnyNode | undefined {
  switch (node.type) {
    case "ArrowFunctionExpression":
    case "FunctionDeclaration":
    case "FunctionExpression":
    case "DoWhileStatement":
    case "ForInStatement":
    case "ForOfStatement":
    case "ForStatement":
    case "WhileStatement":
      return node.body;
    default:
      return undefined;
  }
}
