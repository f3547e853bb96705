import { resolve } from "node:path";
import type { AgentDefinition } from "../../baseline/run-settings.js";
import { WorkflowError } from "../../data/errors.js";
import type { RequestOptions } from "../../model/runner.js";
import { agentHash, agentInputsHash } from "../call-hash.js";
import { readAgents, readTiers } from "../routing.js";
import { type Scope, withoutUnset } from "./run-state.js";

/** What a script may pass to `agent()`. */
export interface AgentOptions
  extends Omit<RequestOptions, "instructions" | "toolNames" | "disallowedToolNames" | "backends"> {
  phase?: string;
  agentType?: string;
  isolation?: string;
  timeoutMs?: number | null;
  retries?: number;
}

const KNOWN_OPTIONS = [
  ...["label", "phase", "schema", "model", "tier", "mode", "configOptions", "agentType", "isolation", "cwd"],
  ...["timeoutMs", "retries", "mcpServers", "images", "meta", "promptMeta", "keepSession", "resume"],
];

/** The options of a call that are no part of AgentPrism's `agent()`. Both engines ignore them. */
export function unknownOptionsOf(given: AgentOptions): string[] | undefined {
  const names = Object.entries(given).flatMap(([name, value]) => (value === undefined ? [] : name));
  const unknown = names.filter((name) => !KNOWN_OPTIONS.includes(name));
  return unknown.length > 0 ? unknown : undefined;
}

/** One `agent()` call, routed. */
interface AgentRequest {
  options: RequestOptions;
  hash: string;
  inputsHash: string;
  phase: string | undefined;
  isolation: string | undefined;
}

/** Applies labels, agent types and model routing to a script's call. */
export function agentRequest(scope: Scope, prompt: string, given: AgentOptions): AgentRequest {
  const { schema, tier, mode, configOptions, agentType, mcpServers, images, meta, promptMeta, keepSession } = given;
  if (given.cwd !== undefined && typeof given.cwd !== "string") {
    throw new WorkflowError("agent(): cwd must be a path. Leave it out for the run's own.", "SCRIPT_VALIDATION_ERROR");
  }
  if (configOptions && "model" in configOptions) {
    throw new WorkflowError(
      "agent(): configOptions cannot set model. Use the model option.",
      "SCRIPT_VALIDATION_ERROR",
    );
  }
  const phase = given.phase ?? scope.phase;
  const agentDef = agentType ? definitionOf(scope, agentType) : undefined;
  const isolation = given.isolation ?? agentDef?.isolation;
  // Through JSON, so that the runner gets plain data of this realm, as it was at the moment of the call.
  const request: RequestOptions = JSON.parse(
    JSON.stringify({
      label: given.label?.trim() || `${phase ? `${phase} ` : ""}agent ${scope.run.callCount + 1}`,
      model: given.model ?? agentDef?.model ?? (tier ? tierModel(scope, tier) : phaseModel(scope, phase)),
      schema,
      tier,
      mode,
      configOptions,
      instructions: agentDef?.prompt || undefined,
      toolNames: agentDef?.tools ?? undefined,
      disallowedToolNames: agentDef?.disallowedTools ?? undefined,
      mcpServers,
      images,
      meta,
      promptMeta,
      keepSession,
    }),
  );
  return {
    options: withoutUnset({ ...request, cwd: resolve(scope.run.cwd, given.cwd ?? "") }),
    hash: agentHash({ ...request, prompt, phase, agentType, agentDef }),
    inputsHash: agentInputsHash({ ...request, cwd: given.cwd, isolation, backends: scope.run.backends }),
    phase,
    isolation,
  };
}

function definitionOf({ run }: Scope, agentType: string): AgentDefinition | undefined {
  run.agents ??= readAgents(run.cwd);
  return Object.hasOwn(run.agents, agentType) ? run.agents[agentType] : undefined;
}

function tierModel({ run }: Scope, tier: string): string | undefined {
  run.tiers ??= readTiers();
  return (Object.hasOwn(run.tiers, tier) && run.tiers[tier]) || run.options.mainModel;
}

function phaseModel({ meta }: Scope, phase: string | undefined): string | undefined {
  return meta.phases?.find(({ title, model }) => title === phase && model)?.model ?? meta.model;
}
