import type { AgentDefinition, CheckpointOptions } from "../baseline/run-settings.js";
import { canonicalJson, sha256 } from "../data/json.js";
import type { RequestOptions } from "../model/runner.js";

/** What an agent call's `hash` covers. `model` is the routed spec and `phase` the effective one. */
interface AgentIdentity extends Pick<RequestOptions, "model" | "mode" | "configOptions" | "tier" | "schema"> {
  prompt: string;
  phase?: string;
  agentType?: string;
  agentDef?: AgentDefinition;
}

/** What an agent call's `inputsHash` covers. `cwd` and `backends` are as the script wrote them. */
interface AgentInputs
  extends Pick<
    RequestOptions,
    "backends" | "cwd" | "images" | "keepSession" | "label" | "mcpServers" | "meta" | "promptMeta"
  > {
  isolation?: string;
}

/** AgentPrism's `hash` of an agent call. Key order matters, the schema's included. */
export function agentHash(call: AgentIdentity): string {
  const { prompt, model = null, mode, configOptions, tier = null, phase = null, agentType = null } = call;
  const head = JSON.stringify({ prompt, model, mode });
  const agentDef = call.agentDef ? definitionText(call.agentDef) : null;
  const tail = JSON.stringify({ tier, phase, agentType, agentDef, schema: call.schema ?? null });
  // Spliced in as text, because an object would put the key "2" before "10".
  const config = canonicalJson(configOptions ?? {});
  return sha256(`${head.slice(0, -1)},${config === "{}" ? "" : `"configOptions":${config},`}${tail.slice(1)}`);
}

/** AgentPrism's `inputsHash` of an agent call, in its format 2. */
export function agentInputsHash(call: AgentInputs): string {
  const { cwd = null, images = null, isolation = null, label = null } = call;
  const { mcpServers = null, meta = null, promptMeta = null } = call;
  const declared = canonicalJson(call.backends ?? {});
  const backends = declared === "{}" ? null : sha256(declared);
  const keepSession = call.keepSession === true;
  return sha256(canonicalJson({ backends, cwd, images, isolation, keepSession, label, mcpServers, meta, promptMeta }));
}

/** AgentPrism's `hash` of a checkpoint. */
export function checkpointHash(promptText: string, options: CheckpointOptions = {}): string {
  return sha256(JSON.stringify({ promptText, kind: options.kind ?? "confirm", choices: options.choices ?? null }));
}

/** AgentPrism's `inputsHash` of a checkpoint. */
export function checkpointInputsHash(options: CheckpointOptions): string {
  return sha256(canonicalJson({ default: options.default, headless: options.headless, timeoutMs: options.timeoutMs }));
}

function definitionText(definition: AgentDefinition): string {
  const { tools = null, disallowedTools = null, model = null, isolation = null, prompt } = definition;
  return JSON.stringify({ tools, disallowedTools, model, isolation, prompt });
}
