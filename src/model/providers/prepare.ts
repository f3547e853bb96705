import { errorMessage, WorkflowError } from "../../data/errors.js";
import type { JsonSchema } from "../../data/json.js";
import { schemaViolation } from "../../data/schema-check.js";
import type { Settings } from "../conversation.js";
import { type Adapted, adaptSchema } from "./adapt-schema.js";
import { MOST_MARKS, piecesOf } from "./cache-marks.js";
import type { Concession } from "./concessions.js";
import type { Api, Call, Question } from "./provider.js";
import { chosenEffort, ignoredOptions, ownCap, settingsFor } from "./settings.js";
import { describeThinking } from "./thinking.js";
import { type AdaptedTool, adaptTool, sendableName } from "./tools.js";
import { turnsOf } from "./turns.js";

/** A request that is ready to send, and what is needed to read its answer. */
export interface Prepared {
  api: Api;
  question: Question;
  /** The original, and its adapted copy if structured output is used. */
  schema: JsonSchema | undefined;
  adapted: Adapted | undefined;
  tools: AdaptedTool[];
  /** Whether the answer is to be JSON. */
  json: boolean;
  /** What it holds that it could do without. Nothing that the user chose is among it. */
  negotiable: string[];
  /** What the request asked for and does not get. */
  leftOut: string[];
}

/** Fits a call to its provider, doing without `conceded`. Throws, before anything is paid, if it cannot be sent. */
export function prepare(call: Call, conceded: readonly Concession[]): Prepared {
  try {
    return fit(call, (name) => !conceded.includes(name));
  } catch (cause) {
    const message = `The request of ${call.request.label ?? "a call"} cannot be sent: ${errorMessage(cause).replace(/\.$/, "")}.`;
    throw new WorkflowError(message, "AGENT_EXECUTION_ERROR", { details: { reach: "call" }, cause });
  }
}

function fit(call: Call, keeps: (name: Concession) => boolean): Prepared {
  const { provider, options, endpoint, model, prompt, request } = call;
  const { schema, instructions, tools: given = [] } = request;
  const [first, second] = provider.apis(model, options);
  const api = keeps("firstApi") ? first : (second ?? first);
  const { settings, negotiable, leftOut } = fitSettings(call, api, keeps);
  const marks =
    keeps("cacheMarks") && api.caches(model, endpoint) ? (request.cacheMarks?.slice(-MOST_MARKS) ?? []) : [];
  const turns = turnsOf(prompt, request, marks);
  const ownTurns = turns.filter((turn) => turn.role === "assistant");
  if (!keeps("thoughts")) for (const turn of ownTurns) turn.thoughts = [];
  const tools = given.map((tool) => adaptTool(tool, keeps("strict") ? provider.dialect : undefined));
  const choice = tools.length > 0 ? request.toolChoice : undefined;
  const toolChoice = typeof choice === "object" ? { name: sendableName(choice.name) } : choice;

  // This throws for an invalid schema.
  if (schema) schemaViolation(schema, null);
  const structured = schema && options.structuredOutput !== false && keeps("structuredOutput");
  const adapted = structured ? adaptSchema(schema, provider.dialect) : undefined;
  // A compatible server may enforce a schema without ever showing it to the model. An app's prompt stays as it is
  // even so, since that is the one that a new model will get in production.
  const mayHide = (endpoint.foreign || endpoint.service === "openrouter") && !request.writtenFor;
  const shown = adapted ? mayHide && adapted.schema : schema;
  // OpenAI's JSON mode refuses a request that does not itself ask for JSON.
  const asksForJson = request.settings?.json && !(settings.json && /json/i.test(instructions ?? prompt));
  const format = shown
    ? `Answer with JSON only, valid against this JSON Schema:\n${JSON.stringify(shown)}`
    : !schema && asksForJson && "Answer with JSON only.";

  const system = [instructions, format].filter(Boolean).join("\n\n");
  const question: Question = {
    model,
    system: system ? piecesOf(system, marks, "instructions") : undefined,
    turns,
    schema: adapted?.schema,
    tools: tools.length > 0 ? tools.map(({ sent }) => sent) : undefined,
    afterTools: { cache: marks.find(({ after }) => after === "tools" || (after === "instructions" && !system)) },
    toolChoice: keeps("toolChoice") ? toolChoice : undefined,
    settings,
    stream: call.stream && keeps("stream"),
    logprobs: Boolean(request.logprobs) && endpoint.service !== "anthropic" && keeps("logprobs"),
    withoutThoughts: !keeps("thoughtFields"),
  };
  const held = {
    firstApi: second && api === first,
    toolChoice: question.toolChoice,
    structuredOutput: adapted,
    strict: tools.some(({ sent }) => sent.strict),
    stream: question.stream,
    logprobs: question.logprobs,
    cacheMarks: marks.length,
    thoughts: ownTurns.some(({ thoughts }) => thoughts.length > 0),
    thoughtFields: keeps("thoughtFields"),
  };
  const lost = {
    toolChoice: toolChoice !== "auto" && !keeps("toolChoice"),
    structuredOutput: !keeps("structuredOutput"),
    thoughts: !keeps("thoughts"),
    isError: !api.marksErrors && ownTurns.some(({ calls }) => calls.some(({ result }) => result.isError)),
    strict: given.some(({ strict }, index) => strict && !tools[index]?.sent.strict),
  };
  return {
    api,
    question,
    schema,
    adapted,
    tools,
    json: Boolean(schema ?? request.settings?.json),
    negotiable: [...negotiable, ...truthyKeys(held)],
    leftOut: [...leftOut, ...truthyKeys(lost), ...ignoredOptions(request)],
  };
}

function fitSettings(
  call: Call,
  api: Api,
  keeps: (name: Concession) => boolean,
): { settings: Settings; negotiable: string[]; leftOut: string[] } {
  const { model, request, options } = call;
  const recorded = request.settings ?? {};
  const { settings: wanted, isEffortChosen, thinksAsRecorded } = settingsFor(call, keeps);
  const chosen = truthyKeys({
    reasoningEffort: isEffortChosen,
    thinking: chosenEffort(request) === "none",
    temperature: options.temperature !== undefined,
    maxTokens: ownCap(options),
  });
  const names = Object.keys(wanted) as (keyof Settings)[];
  const sent = names.filter(
    (name) => wanted[name] !== undefined && (chosen.includes(name) || (keeps(name) && api.takes(name, model))),
  );
  const settings: Settings = Object.fromEntries(sent.map((name) => [name, wanted[name]]));
  // These are replaced on purpose, are sent in other words, or have nothing to act on.
  const moot = {
    reasoningEffort: chosenEffort(request) ?? (recorded.reasoningEffort === "none" && thinksAsRecorded),
    thinking: thinksAsRecorded,
    parallelToolCalls: !request.tools?.length,
    json: !recorded.json || request.schema,
  };
  const differing = names.filter((name) => recorded[name] !== undefined && recorded[name] !== settings[name]);
  const thinking = describeThinking(settings);
  const instead: Record<string, string | undefined> = {
    thinking,
    thinkingBudget: thinking,
    reasoningEffort: settings.reasoningEffort,
  };
  return {
    settings,
    negotiable: sent.filter((name) => !chosen.includes(name)),
    leftOut: differing
      .filter((name) => !truthyKeys(moot).includes(name))
      .map((name) => (instead[name] ? `${name} (sent as ${instead[name]})` : name)),
  };
}

function truthyKeys(flags: Record<string, unknown>): string[] {
  return Object.keys(flags).filter((name) => flags[name]);
}
