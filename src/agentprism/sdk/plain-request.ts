import type { RunOptions } from "../../model/runner.js";
import { backendName } from "../../model/spec.js";

/** The lines that AgentPrism adds to an agent type's prompt, naming the type, the phase and the isolation. */
const CONTEXT_LINES = /(?:(?:^|\n\n)(?:[\w ]+ subagent type|Workflow phase|Requested isolation): .*){1,3}$/;

/** A request of AgentPrism's engine as the embedded engine would make it. */
export function plainRequest(options: RunOptions): RunOptions {
  const instructions = options.instructions?.replace(CONTEXT_LINES, "") || undefined;
  const declared = Object.keys(options.backends ?? {}).map((name) => name.toLowerCase());
  const backends = declared.includes(backendName(options.model)) ? options.backends : undefined;
  return { ...options, instructions, backends };
}
