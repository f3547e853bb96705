import type { AnyNode } from "acorn";
import { isRecord, jsonIn, mapStrings } from "../data/json.js";
import { parseProgram } from "./script.js";
import { walk } from "./syntax.js";

/** All that a run is given. */
export interface RunSources {
  script?: string;
  workflows?: Record<string, string>;
  args?: unknown;
}

/**
 * Whether a run can give `agent()` an option. Where every call spells its options out, that is exact. Otherwise any
 * key of that name counts, in a script or in the arguments.
 */
export function mayUseOption(sources: RunSources, option: string): boolean {
  const nodes = nodesOf(sources);
  const calls = nodes.filter((node) => node.type === "CallExpression").filter(({ callee }) => isAgent(callee));
  const keys = calls.flatMap(({ arguments: [first, given] }) => {
    if (first?.type === "SpreadElement") return undefined;
    return !given ? [] : given.type === "ObjectExpression" ? given.properties.map(keyOf) : undefined;
  });
  if (keys.includes(option)) return true;
  if (!keys.includes(undefined) && nodes.filter(isAgent).length === calls.length) return false;
  return nodes.some((node) => keyOf(node) === option || textOf(node) === option) || hasKey(sources.args, option);
}

/** The texts that a run's scripts and arguments spell out. */
export function textsOf(sources: RunSources): string[] {
  const texts = nodesOf(sources).flatMap(
    (node) => (node.type === "TemplateElement" ? node.value.cooked : (textOf(node) ?? keyOf(node))) ?? [],
  );
  mapStrings(sources.args, (text) => String(texts.push(text)));
  return texts;
}

/** The names that a script spells out in calls of `workflow()`. */
export function workflowsCalled(script: string): string[] {
  const names = nodesIn(script).flatMap((node) => {
    const isCall = node.type === "CallExpression" && isNamed(node.callee, "workflow");
    return (isCall && node.arguments[0] && textOf(node.arguments[0])) || [];
  });
  return [...new Set(names)].filter((name) => /^[\w.-]+$/.test(name));
}

function nodesOf({ script, workflows = {} }: RunSources): AnyNode[] {
  return [script ?? "", ...Object.values(workflows)].flatMap(nodesIn);
}

/** With those of each nested workflow that it holds as a text. One that cannot be parsed cannot run either. */
function nodesIn(script: string): AnyNode[] {
  const nodes: AnyNode[] = [];
  try {
    walk(parseProgram(script), (node) => nodes.push(node));
  } catch {
    return [];
  }
  const inline = nodes.flatMap((node) => textOf(node) ?? []).filter((text) => /^\s*export\s/.test(text));
  return [...nodes, ...inline.flatMap(nodesIn)];
}

function isNamed(node: AnyNode, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}

/** Whether a node is the name `agent`. */
export function isAgent(node: AnyNode): boolean {
  return isNamed(node, "agent");
}

/** The text that a node spells out whole. */
export function textOf(node: AnyNode): string | undefined {
  if (node.type === "Literal" && typeof node.value === "string") return node.value;
  return node.type === "TemplateLiteral" && node.quasis.length === 1 ? (node.quasis[0]?.value.cooked ?? "") : undefined;
}

/** The key that a node sets. */
export function keyOf(node: AnyNode): string | undefined {
  if (node.type === "Property")
    return node.key.type === "Identifier" && !node.computed ? node.key.name : textOf(node.key);
  if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") return undefined;
  return node.left.property.type === "Identifier" && !node.left.computed ? node.left.property.name : undefined;
}

/** A host may hand the arguments over as JSON text. */
function hasKey(value: unknown, key: string): boolean {
  if (typeof value === "string") return value.startsWith("{") && hasKey(jsonIn(value), key);
  if (isRecord(value) && Object.hasOwn(value, key)) return true;
  return typeof value === "object" && value !== null && Object.values(value).some((item) => hasKey(item, key));
}
