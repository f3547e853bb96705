import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentDefinition } from "../baseline/run-settings.js";
import { errorMessage, WorkflowError } from "../data/errors.js";
import { isRecord } from "../data/json.js";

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
    const files = readdirSync(folder).filter((file) => file.toLowerCase().endsWith(".md"));
    for (const file of files.sort()) {
      const { name = file.slice(0, -".md".length), ...definition } = parseFile(join(folder, file), parseDefinition);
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
  const [head = "", frontMatter = ""] = /^---[ \t]*\r?\n(.*?)\n---[ \t]*(?:\r?\n|$)/s.exec(text) ?? [];
  // Not a YAML parser: definitions that AgentPrism reads often are not valid YAML ("description: Use for: SQL").
  const entries = frontMatter.matchAll(/^([\w-]+):(.*(?:\r?\n(?![\w-]+:).*)*)/gm);
  const fields = new Map(Array.from(entries, ([, key, value = ""]) => [key, value]));
  return {
    name: scalar(fields.get("name")),
    tools: list(fields.get("tools")),
    disallowedTools: list(fields.get("disallowedTools")),
    model: scalar(fields.get("model")),
    isolation: scalar(fields.get("isolation"))?.toLowerCase() === "worktree" ? "worktree" : undefined,
    prompt: text.slice(head.length).trim(),
  };
}

function scalar(text = ""): string | undefined {
  const line = text.replace(/\n.*/s, "").trim();
  return line.replace(/^(["'])(.*)\1$/, "$2").trim() || undefined;
}

function list(text = ""): string[] | undefined {
  const inline = /^[ \t]*\[(.*)\]\s*$/m.exec(text)?.[1]?.split(",");
  const items = (inline ?? text.match(/(?<=\n[ \t]*-[ \t]).*/g) ?? []).flatMap((item) => scalar(item) ?? []);
  return items.length > 0 ? items : undefined;
}
