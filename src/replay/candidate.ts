import type { JsonObject } from "../data/json.js";
import { isReadOnly, READ_ONLY_MODES } from "../model/modes.js";
import type { Request } from "../model/request.js";
import type { Usage } from "../model/runner.js";
import { backendName, isApiModel, isCodingAgent } from "../model/spec.js";

/** What answers in place of the recorded model. Without `model`, the recorded model answers again. */
export interface Candidate {
  model?: string;
  mode?: string;
  configOptions?: JsonObject;
  /** Added to the end of the system prompt. */
  instructions?: string;
}

/** From a recorded spec to one that the runner can reach. `default` stands for a call that named no model. */
export type ModelMap = Record<string, string>;

/** The spec that reaches a recorded model. */
export function reachable(recorded: string | undefined, models: ModelMap = {}): string | undefined {
  const name = recorded ?? "default";
  return Object.hasOwn(models, name) ? models[name] : recorded;
}

/** A request as `candidate` gets it. A mode and settings mean nothing on another backend, but read-only stays so. */
export function requestFor(
  asked: Request & { backend?: string; usage?: Usage },
  candidate: Candidate,
  models?: ModelMap,
): Request {
  const { mode: ownMode, configOptions: ownConfig, ...options } = asked.options;
  const model = candidate.model ?? reachable(options.model, models);
  const backend = backendName(model);
  const same = model === options.model || backend === (asked.backend ?? backendName(options.model));
  const readOnly = isReadOnly(ownMode) ? (same ? ownMode : READ_ONLY_MODES.get(backend)) : undefined;
  const mode = readOnly ?? candidate.mode ?? (same ? ownMode : undefined);
  const { reasoning_effort: effort, ...others } = ownConfig ?? {};
  // Another model of an API may take no effort. As a setting it is then left out; as an option it would be an error.
  const isSetting = same && model !== options.model && typeof effort === "string" && isApiModel(model);
  if (isSetting) options.settings = { ...options.settings, reasoningEffort: effort };
  const inherited = isSetting ? (Object.keys(others).length > 0 ? others : undefined) : ownConfig;
  const configOptions = candidate.configOptions ?? (same ? inherited : undefined);
  if (candidate.instructions)
    options.instructions = [options.instructions, candidate.instructions].filter(Boolean).join("\n\n");
  // A trace may show that the cache was used, and not where it was marked.
  const wasCached = Boolean(asked.usage?.cacheRead || asked.usage?.cacheWrite) && asked.backend === undefined;
  if (wasCached && (options.instructions || options.tools) && !isCodingAgent(model))
    options.cacheMarks ??= [{ after: "instructions" }];
  return {
    prompt: asked.prompt,
    options: { ...options, model, ...(mode && { mode }), ...(configOptions && { configOptions }) },
  };
}
