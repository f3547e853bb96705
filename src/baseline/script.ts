import { type AnyNode, getLineInfo, type Program, parse } from "acorn";
import { errorMessage, WorkflowError } from "../data/errors.js";
import { isRecord, type Json, type JsonObject } from "../data/json.js";
import { walk } from "./syntax.js";

/** What a script declares in `export const meta`. */
export interface ScriptMeta {
  name: string;
  description: string;
  model?: string;
  phases?: { title: string; model?: string }[];
  backends?: JsonObject;
}

/** A workflow script, split in two. */
export interface ParsedScript {
  meta: ScriptMeta;
  /** The text with the `meta` statement cut out. Call paths count lines and columns in it. */
  body: string;
}

/** Reads a script without running it. Throws `SCRIPT_VALIDATION_ERROR` on bad syntax, a bad `meta`, a clock or dice. */
export function parseScript(script: string): ParsedScript {
  const program = parseProgram(script);
  const refuse = (node: AnyNode, problem: string): never => {
    throw invalid(`line ${getLineInfo(script, node.start).line}: ${problem}`);
  };
  walk(program, (node) => {
    const source = nondeterministicCall(node);
    if (source) refuse(node, `${source} would differ on every run. Pass the value in through args.`);
  });

  const [first] = program.body;
  const declaration = first?.type === "ExportNamedDeclaration" ? first.declaration : undefined;
  const isConst = declaration?.type === "VariableDeclaration" && declaration.kind === "const";
  const [declarator, ...others] = isConst ? declaration.declarations : [];
  if (!first || !declarator?.init || !isName(declarator.id, "meta") || others.length > 0) {
    throw invalid("its first statement must be `export const meta = { name, description }`.");
  }
  const meta = literal(declarator.init, (node) => refuse(node, "meta may hold only literals. Write the value out."));
  const problem = metaProblem(meta);
  if (problem) refuse(first, problem);
  return { meta: meta as unknown as ScriptMeta, body: script.slice(0, first.start) + script.slice(first.end) };
}

/** The syntax tree of a script, or of its body. */
export function parseProgram(text: string): Program {
  try {
    return parse(text, { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true });
  } catch (error) {
    throw invalid(errorMessage(error));
  }
}

function invalid(problem: string): WorkflowError {
  return new WorkflowError(`The workflow script is not valid: ${problem}`, "SCRIPT_VALIDATION_ERROR");
}

function isName(node: AnyNode, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}

function nondeterministicCall(node: AnyNode): string | undefined {
  if (node.type !== "CallExpression" && node.type !== "NewExpression") return undefined;
  const { callee } = node;
  if (isName(callee, "Date") && node.arguments.length === 0) {
    return node.type === "NewExpression" ? "new Date()" : "Date()";
  }
  if (callee.type !== "MemberExpression" || callee.computed) return undefined;
  if (isName(callee.object, "Date") && isName(callee.property, "now")) return "Date.now()";
  if (isName(callee.object, "Math") && isName(callee.property, "random")) return "Math.random()";
  return undefined;
}

function literal(node: AnyNode, refuse: (node: AnyNode) => never): Json {
  switch (node.type) {
    case "Literal":
      return node.regex || node.bigint ? refuse(node) : (node.value as Json);
    case "TemplateLiteral":
      return node.expressions.length > 0 ? refuse(node) : (node.quasis[0]?.value.cooked ?? "");
    case "UnaryExpression": {
      const value = literal(node.argument, refuse);
      return node.operator === "-" && typeof value === "number" ? -value : refuse(node);
    }
    case "ArrayExpression":
      return node.elements.map((element) => (element ? literal(element, refuse) : refuse(node)));
    case "ObjectExpression":
      return Object.fromEntries(
        node.properties.map((property) => {
          if (property.type !== "Property" || property.computed) return refuse(property);
          const { key, value } = property;
          return [key.type === "Identifier" ? key.name : literal(key, refuse), literal(value, refuse)];
        }),
      );
    default:
      return refuse(node);
  }
}

function metaProblem(meta: unknown): string | undefined {
  if (!isRecord(meta)) return "meta must be an object.";
  for (const key of ["name", "description"]) {
    const text = meta[key];
    if (typeof text !== "string" || !text.trim()) return `meta.${key} must be a string that is not blank.`;
  }
  const { model = "", phases = [], backends = {} } = meta;
  if (typeof model !== "string") return "meta.model must be a string.";
  if (!Array.isArray(phases) || !phases.every((phase) => isRecord(phase) && typeof phase.title === "string")) {
    return "meta.phases must be a list of { title, model? }.";
  }
  return isRecord(backends) ? undefined : "meta.backends must be an object, keyed by backend name.";
}
