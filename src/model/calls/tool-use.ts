import type { JsonObject } from "../../data/json.js";
import { credentialsIn } from "../../secrets/credentials.js";
import type { HistoryEntry } from "../runner.js";

const STRUCTURED_OUTPUT = /(^|[_./])structured_?output$/i;
const EDITOR =
  /^(edit|multi_?edit|notebook_?edit|write|(write|edit|create|delete)_?file|(apply_?)?patch|delete|move)$/i;
const READER = /^(read|read_?file|view|grep|glob|search|ls|list|find|fetch|web_?(fetch|search)|think|todo_?write)$/i;
const SHELL = /^(bash|shell|execute|exec|terminal)$/i;
const WRITING_COMMAND = new RegExp(
  [
    /(^|[;&|(`]\s*)(rm|mv|cp|mkdir|touch|tee|patch|apply_patch)\s/,
    /\b(sed|perl)\s+(-\w+\s+)*-\w?i\b/,
    /\bgit\s+(add|am|apply|checkout|cherry-pick|clean|commit|merge|mv|pull|rebase|reset|restore|revert|rm|switch)(\s|$)/,
    /\s--(write|fix)(\s|$)/,
    /\s>>?\s*(?!\/dev\/|\/tmp\/)[\w./<-]/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
);

/** The tool calls in a history, without the backend's own tool for structured output. */
export function toolUses(history: HistoryEntry[]): ToolUse[] {
  return history
    .filter(({ kind }) => kind === "toolCall")
    .map(({ toolName, text, args }) => ({
      name: nameOf({ name: toolName ?? text, title: text }),
      ...(text && { title: text }),
      ...(args && { args }),
    }))
    .filter((tool) => !isStructuredOutput(tool));
}

/** Whether a tool call only handed in the answer. */
export function isStructuredOutput(tool: ToolUse): boolean {
  return STRUCTURED_OUTPUT.test(nameOf(tool));
}

/** On pi and OpenCode, a tool of no known kind is called "other", and its title is its name. */
function nameOf({ name, title }: ToolUse): string {
  return (name === "other" && title) || name;
}

/** Whether a tool call could have changed files, for all that is known of it. */
export function mayWrite(tool: ToolUse): boolean {
  return !READER.test(tool.name) && !isStructuredOutput(tool);
}

/** Whether a tool call ran a command that is not known. Claude's have the title "Terminal", and no more. */
export function isUnknownCommand(tool: ToolUse): boolean {
  return isShell(tool) && !tool.args?.command && /^(terminal|bash|shell)?$/i.test(tool.title ?? "");
}

/** Whether a tool call could have changed the files that it names: a command that only reads could not. */
export function mayWriteNamed(tool: ToolUse): boolean {
  return mayWrite(tool) && (!isShell(tool) || isUnknownCommand(tool) || isWritingCommand(tool));
}

/** Whether a tool call ran a shell command, which may change files without showing it. */
export function isShell(tool: ToolUse): boolean {
  return SHELL.test(tool.name);
}

/** Whether a call evidently changed files: it left a diff, used an editing tool, or ran a command that writes. */
export function changedFiles(tools: ToolUse[] = [], diff = ""): boolean {
  return diff !== "" || tools.some((tool) => EDITOR.test(tool.name) || (isShell(tool) && isWritingCommand(tool)));
}

function isWritingCommand({ args, title = "" }: ToolUse): boolean {
  const command = typeof args?.command === "string" ? args.command : title;
  return WRITING_COMMAND.test(command.replace(/"[^"]*"|'[^']*'/g, "text"));
}

/** The credentials that a call gave to its tools. What else it said, its answer included, is not searched. */
export function toolCredentials(history: HistoryEntry[] = []): string[] {
  return credentialsIn(toolUses(history));
}

/** A tool call. `args` is absent where the backend did not give them. */
export interface ToolUse {
  name: string;
  title?: string;
  args?: JsonObject;
}
