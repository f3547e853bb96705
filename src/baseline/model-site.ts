import { type AnyNode, type CallExpression, getLineInfo, type Property } from "acorn";
import type { BaselineCall } from "./baseline.js";
import { type ParsedScript, parseProgram, parseScript } from "./script.js";
import { isAgent, keyOf, textOf } from "./script-facts.js";
import { walk } from "./syntax.js";

/** Where a script chooses a call's model. */
export interface ModelSite {
  /** The script's `meta.name`. */
  workflow: string;
  /** From the project's root, if the script was found there. */
  file?: string;
  /** From 1: the line of the call's `model` option or, without one, where its options start. */
  line: number;
  /** What sets the model today. It is `computed` where the script works it out as it runs. */
  setBy: { kind: "model" | "computed" | "default" } | { kind: "tier" | "agentType" | "phase"; name: string };
}

/** The fixed texts of an expression, in order. Between two of them stands something that is computed. */
type Pattern = string[];

/** A script, and the file that it is in. */
export interface ScriptText {
  text: string;
  file?: string;
}

/** One `agent()` call in a script's text. */
export interface Written {
  meta: ParsedScript["meta"];
  file?: string;
  node: CallExpression;
  line: number;
  prompt: Pattern;
  /** Absent when the call is known to have no label. */
  label?: Pattern;
  options: Map<string | undefined, AnyNode>;
}

const ANYTHING: Pattern = ["", ""];
const DEFAULT_LABEL = /(^| )agent \d+$/;

/**
 * Finds the `agent()` call that made a recorded call: the one whose label and prompt spell out most of what was recorded.
 * It finds none if two fit equally, or none fits, as for a call inside one of the engine's helpers.
 */
export function callFinder(scripts: ScriptText[]): (call: BaselineCall) => Written | undefined {
  const written = scripts.flatMap(callsIn);
  return (call) => {
    const [best, next] = written.map((one) => ({ one, fit: fitOf(one, call) })).sort((a, b) => b.fit - a.fit);
    return best && best.fit > 0 && best.fit !== next?.fit ? best.one : undefined;
  };
}

/** Where the `agent()` call that made a recorded call gets its model. */
export function siteOf(written: Written, call: BaselineCall): ModelSite {
  return { workflow: written.meta.name, file: written.file, line: written.line, setBy: setterOf(written, call) };
}

/** A script that is not valid cannot run, so it made no call. */
function callsIn({ text: script, file }: ScriptText): Written[] {
  const found: Written[] = [];
  try {
    const { meta } = parseScript(script);
    walk(parseProgram(script), (node) => {
      if (node.type !== "CallExpression" || !isAgent(node.callee)) return;
      const [prompt, given] = node.arguments;
      const entries = given?.type === "ObjectExpression" ? given.properties : given ? [given] : [];
      const options = new Map(entries.map((one) => [keyOf(one), (one as Property).value ?? one]));
      const label = options.get("label") ?? options.get(undefined);
      const { line } = getLineInfo(script, (options.get("model") ?? given)?.start ?? node.end);
      found.push({ meta, file, node, line, options, prompt: patternOf(prompt), label: label && patternOf(label) });
    });
  } catch {
    return [];
  }
  return found;
}

function patternOf(node: AnyNode | undefined): Pattern {
  if (node?.type === "TemplateLiteral") return node.quasis.map(({ value }) => value.cooked ?? "");
  if (node?.type === "BinaryExpression" && node.operator === "+") {
    const [left, right] = [patternOf(node.left), patternOf(node.right)];
    return [...left.slice(0, -1), `${left.at(-1)}${right[0]}`, ...right.slice(1)];
  }
  const text = node && textOf(node);
  return text === undefined ? ANYTHING : [text];
}

/** A prompt that does not fit may have been redacted or changed, so a label that does is enough. */
function fitOf({ label, prompt, options }: Written, call: BaselineCall): number {
  const byLabel = label ? spelt(label, call.label) : DEFAULT_LABEL.test(call.label) ? 0 : undefined;
  if (byLabel === undefined) return 0;
  const model = options.get("model");
  const fit = byLabel + (spelt(prompt, call.prompt) ?? 0);
  return fit > 0 && model && textOf(model) === call.options.model ? fit + 1 : fit;
}

/** How many characters of `text` a pattern spells out, if it fits. */
function spelt(pattern: Pattern, text: string): number | undefined {
  if (pattern.length === 1) return pattern[0] === text ? text.length : undefined;
  if (!text.startsWith(pattern[0] ?? "") || !text.endsWith(pattern.at(-1) ?? "")) return undefined;
  let at = 0;
  for (const piece of pattern) {
    at = text.indexOf(piece, at);
    if (at < 0) return undefined;
    at += piece.length;
  }
  return pattern.join("").length;
}

function setterOf({ options, meta }: Written, { options: { tier }, phase }: BaselineCall): ModelSite["setBy"] {
  const [model, agentType] = [options.get("model"), options.get("agentType")];
  if (model) return { kind: textOf(model) === undefined ? "computed" : "model" };
  if (tier) return { kind: "tier", name: tier };
  const type = agentType && textOf(agentType);
  if (type) return { kind: "agentType", name: type };
  const own = meta.phases?.find(({ title, model }) => title === phase && model);
  return own ? { kind: "phase", name: own.title } : { kind: "default" };
}
