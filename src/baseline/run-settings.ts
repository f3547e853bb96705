import type { Json } from "../data/json.js";

/** An agent type's definition, as its Markdown file gives it. */
export interface AgentDefinition {
  tools?: string[];
  disallowedTools?: string[];
  model?: string;
  isolation?: string;
  prompt: string;
}

/** What routing reads from outside the script. */
export interface Routing {
  mainModel?: string;
  /** Default: the user's `model-tiers.json`. */
  tiers?: Record<string, string>;
  /** Default: `.agentprism/agents/*.md` under the working folder, then under the home folder. */
  agents?: Record<string, AgentDefinition>;
}

/** What a script passed to `checkpoint()`, with the call's identity. */
export interface CheckpointOptions {
  kind?: string;
  choices?: Json;
  default?: Json;
  headless?: string;
  timeoutMs?: number;
}
