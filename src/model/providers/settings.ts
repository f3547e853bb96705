import type { Settings } from "../conversation.js";
import type { RequestOptions } from "../runner.js";
import type { Call, Provider, ProviderOptions } from "./provider.js";
import { fitThinking, isOff, type Thinking } from "./thinking.js";

/** An output cap that leaves a model room to think before it answers. */
export const ROOM_TO_THINK = 32_000;

/** Models that think only when asked to. Any other may spend its whole cap on thinking. */
const ANSWERS_AT_ONCE = /(^|[/:.])(gpt-[34]|chatgpt-4|claude-(3|(haiku|sonnet|opus)-4))/;

/** The effort that a candidate asks for, which overrides a recorded one. */
export function chosenEffort({ configOptions }: RequestOptions): string | undefined {
  const effort = configOptions?.reasoning_effort;
  return typeof effort === "string" ? effort : undefined;
}

/** The names of a request's `mode` and `configOptions` that mean nothing to an API. */
export function ignoredOptions({ mode, configOptions = {} }: RequestOptions): string[] {
  const others = Object.keys(configOptions).filter(
    (name) => name !== "reasoning_effort" || !chosenEffort({ configOptions }),
  );
  return [...(mode ? ["mode"] : []), ...others.map((name) => `configOptions.${name}`)];
}

/** Why a provider cannot honour a candidate's `mode` or `configOptions`. */
export function unhonoured(request: RequestOptions, { name, efforts }: Provider): string | undefined {
  const effort = chosenEffort(request);
  const faults = effort && !efforts.includes(effort) ? [`the reasoning_effort "${effort}"`] : ignoredOptions(request);
  if (faults.length === 0) return undefined;
  return (
    `${name}Runner cannot send ${faults.join(" or ")}. It takes no mode, and of configOptions only reasoning_effort ` +
    `(${efforts.join(", ")}). Other fields of the request go in the runner's body option.`
  );
}

/** The output cap that the runner's own options set, if any. */
export function ownCap({ body = {}, maxTokens }: ProviderOptions): number | undefined {
  const caps = [body.max_tokens, body.max_completion_tokens, body.max_output_tokens, maxTokens];
  return caps.find((cap) => typeof cap === "number");
}

/** The settings to send to a model, and how they came about. */
interface Fitted {
  settings: Settings;
  /** Whether the user chose the effort, on the candidate or the runner. */
  isEffortChosen: boolean;
  /** Whether the model thinks, or does not, as the recorded request asked. */
  thinksAsRecorded: boolean;
}

/**
 * A request's settings once the candidate's effort and the runner's options have overridden them, with thinking as the
 * model takes it. `keeps` denies the settings that the server has refused.
 */
export function settingsFor(
  { provider, options, model, request }: Pick<Call, "provider" | "options" | "model" | "request">,
  keeps: (name: keyof Thinking) => boolean = () => true,
): Fitted {
  const { settings = {}, tools = [] } = request;
  const { reasoning_effort, reasoning, output_config, thinking: own } = options.body ?? {};
  const inBody = [reasoning_effort, Object(reasoning).effort, Object(output_config).effort].find(Boolean);
  const chosen: string | undefined = chosenEffort(request) ?? inBody;
  const isReplaced = Boolean(own) || chosen === "none";
  const { thinking, thinkingBudget } = isReplaced ? ({} as Thinking) : settings;
  const wanted = { thinking, thinkingBudget, reasoningEffort: chosen ?? settings.reasoningEffort };
  const { isExact, ...fitted } = fitThinking(wanted, model, provider.thinkers, chosen !== undefined);
  const refused = (Object.keys(fitted) as (keyof Thinking)[]).filter((name) => !keeps(name));
  for (const name of refused)
    if (!chosen || (name !== "reasoningEffort" && chosen !== "none")) fitted[name] = undefined;

  const isAskedTo = own || fitted.thinking || fitted.thinkingBudget;
  const thinks = !isOff(fitted) && (isAskedTo || !ANSWERS_AT_ONCE.test(model));
  const needsRoom = thinks && !(request.writtenFor && request.writtenFor === request.model);
  const recordedCap =
    settings.maxTokens && needsRoom ? Math.max(settings.maxTokens, ROOM_TO_THINK) : settings.maxTokens;
  return {
    settings: {
      ...settings,
      thinking: undefined,
      thinkingBudget: undefined,
      ...fitted,
      temperature: options.temperature ?? settings.temperature,
      maxTokens: ownCap(options) ?? recordedCap,
      parallelToolCalls: tools.length > 0 ? settings.parallelToolCalls : undefined,
    },
    isEffortChosen: chosen !== undefined,
    thinksAsRecorded: isReplaced
      ? isOff(settings) && isOff(fitted)
      : isExact && refused.every((name) => name === "reasoningEffort" && isAskedTo),
  };
}
