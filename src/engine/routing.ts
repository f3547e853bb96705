import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { AgentDefinition, Routing } from "./engine.js";
import { errorMessage, WorkflowError } from "./errors.js";
import { isRecord } from "./json.js";

/** The user's tier map, and the agent definitions that a run in `cwd` would see. */
export function readRouting(cwd: string): Required<Pick<Routing, "tiers" | "agents">> {
  return { tiers: readTiers(), agents: readAgents(cwd) };
}

/** The tier map in `~/.agentprism/workflows/model-tiers.json`. */
export function readTiers(): Record<string, string> {
  const file = join(homedir(), ".agentprism", "workflows", "model-tiers.json");
  if (!existsSync(file)) return {};
  return parseFile(file, (text) => {
    const tiers: unknown = JSON.parse(text)?.tiers;
    if (!isRecord(tiers) || Object.values(tiers).some((model) => typeof model !== "string")) {
      throw new Error('expected { "tiers": { "<tier>": "<model>" } }');
    }
    return tiers as Record<string, string>;
  });
}

/** Agent definitions by name. The first of a name wins, and those under `cwd` come before the home folder's. */
export function readAgents(cwd: string): Record<string, AgentDefinition> {
  const agents = new Map<string, AgentDefinition>();
  for (const folder of [cwd, homedir()].map((root) => join(root, ".agentprism", "agents")).filter(existsSync)) {
    const files = readdirSync(folder).filter((file) => file.endsWith(".md"));
    for (const file of files.sort()) {
      const { name = basename(file, ".md"), ...definition } = parseFile(join(folder, file), parseDefinition);
      if (!agents.has(name)) agents.set(name, definition);
    }
  }
  return Object.fromEntries(agents);
}

function parseFile<T>(file: string, parse: (text: string) => T): T {
  try {
    return parse(new TextDecoder().decode(readFileSync(file)));
  } catch (cause) {
    throw new WorkflowError(`${file}: ${errorMessage(cause)}. Correct or remove the file.`, "ROUTING_INVALID", {
      cause,
    });
  }
}

function parseDefinition(text: string): AgentDefinition & { name?: string } {
  const markdown = text.replaceAll("\r\n", "\n");
  const [frontMatter = "", yaml = ""] = /^---\n([\s\S]*?)^---$/my.exec(markdown) ?? [];
  // Loaded here because few runs have agent definitions, and agent() routes synchronously.
  const { parse } = createRequire(import.meta.url)("yaml") as typeof import("yaml");
  const fields: Record<string, unknown> = parse(yaml) ?? {};
  return {
    name: word(fields.name),
    tools: words(fields.tools),
    disallowedTools: words(fields.disallowedTools),
    model: word(fields.model),
    isolation: word(fields.isolation),
    prompt: markdown.slice(frontMatter.length).trim(),
  };
}

function word(value: unknown): string | undefined {
  return (typeof value === "string" && value.trim()) || undefined;
}

function words(value: unknown): string[] | undefined {
  const list = Array.isArray(value) ? value.flatMap((item) => word(item) ?? []) : [];
  return list.length > 0 ? list : undefined;
}
