import { canonicalJson, sha256 } from "../data/json.js";
import type { RequestOptions } from "../model/runner.js";
import type { TraceSpan } from "./spool.js";
import { asFields, asText, fieldsIn } from "./values.js";

/** What a trace calls a step. A name that is only a span's may cover several steps, and comes with that span's id. */
export interface GivenName {
  name: string;
  span?: string;
}

const AGENT_NAMES = ["gen_ai.agent.name", "agent.name"];
/** Attributes that mark a span as a library's own, which is named alike around every call. */
const LIBRARY_ATTRIBUTES = ["ai.operationId", "gen_ai.operation.name", "http.route", "express.type", "next.span_type"];
/** What frameworks call their own spans, whichever agent runs in them. */
const FRAMEWORK_SPANS = [
  /^(agent( run| workflow)?|turn|step|iteration|model|model_request|call_model|tools|chain|invocation( \[.*)?)$/i,
  /^(Runnable.*|LangGraph|AgentExecutor|(LLM|StuffDocuments|Conversation|Sequential)Chain|\w+Middleware\..*)$/,
  /^((Code|ToolCalling)?Agent\.a?run|Crew.*\.kickoff|.*\._execute_core|agent\.react\..*|(stream|generate)(Text|Object))$/,
  /^(invoke_agent|orchestrate_tools|execute_event_loop_cycle|stuff_documents_chain|retrieval_chain)$/,
];
const LIBRARY_CALLS = [
  /^((Azure)?Chat ?[A-Z]\w*|(Azure)?OpenAI(Chat)?\b.*|VertexGemini|\w+Model\.(generate|__call__)|do(Generate|Stream))$/,
  /^((openai|anthropic|litellm|ai|llm|backend|(beta\.)?messages)\..*|(chat|generate_content|text_completion) \S*\d\S*)$/,
  /^(llm|call_llm|response|messages|a?completion|generation|generate_?content)$/i,
];
const CHANGING =
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?|\b\d\d?:\d\d(?::\d\d)?\b/gi;
const FILLERS = new Set(
  "a an and are as at be for from i in is it of on please s that the this to will with you your redacted".split(" "),
);
const WORDS_IN_A_NAME = 3;

/** The name that a trace has for the step of a call, given the call's span and then its ancestors. */
export function givenName(spans: TraceSpan[]): GivenName | undefined {
  for (const [at, { id, parent, name, incoming, attributes, logged }] of spans.entries()) {
    const own =
      asText(attributes["ai.telemetry.functionId"]) ?? AGENT_NAMES.map((key) => asText(attributes[key])).find(isUsers);
    if (own) return { name: own };
    // A call made inside a tool is not a turn of the agent that ran the tool.
    const tool = at > 0 && asText(attributes["gen_ai.tool.name"] ?? attributes["ai.toolCall.name"]);
    if (tool) return { name: tool, span: id };
    if (incoming) break;
    // A vendor lets the app name a call itself.
    const isNamed = at > 0 || (logged && !attributes["openinference.span.kind"]);
    const plain = name.replace(CHANGING, "").replace(/[\s#:_-]+\d+$|[\s#:_-]+$/, "") || name;
    const isMarked = !attributes["langsmith.span.kind"] && LIBRARY_ATTRIBUTES.some((key) => key in attributes);
    if (isNamed && isUsers(plain) && !isMarked)
      return { name: /^agent_run \[(.+)\]$/.exec(plain)?.[1] ?? plain, span: at > 0 ? id : (parent ?? id) };
  }
  const { lc_agent_name, langgraph_node } = fieldsIn(spans[0]?.attributes.metadata);
  const name = [lc_agent_name, langgraph_node].map(asText).find(isUsers);
  return name ? { name, span: spans[0]?.parent ?? name } : undefined;
}

/** Whether a span has the name that some library gives to all of its model calls. */
export function isLibrarysCall(name: string): boolean {
  return LIBRARY_CALLS.some((pattern) => pattern.test(name));
}

function isUsers(name = ""): boolean {
  const isFrameworks = FRAMEWORK_SPANS.some((pattern) => pattern.test(name));
  return name.replace(CHANGING, "") !== "" && !isFrameworks && !isLibrarysCall(name);
}

/** The first words of a request's system prompt, or else of its tools or schema. */
export function gistOf({ instructions, tools = [], schema }: RequestOptions): string {
  const source =
    instructions ?? [...tools.map(({ name }) => name), ...Object.keys(asFields(schema?.properties))].join(" ");
  const words = (
    source
      .slice(0, 400)
      .toLowerCase()
      .match(/[\p{L}\p{M}]+/gu) ?? []
  ).filter((word) => !FILLERS.has(word));
  return words.slice(0, WORDS_IN_A_NAME).join("-").slice(0, 40) || "prompt";
}

/** A name that depends only on a request's system prompt and tools, leaving out dates, times and UUIDs. */
export function derivedName(options: RequestOptions): string {
  const { instructions, tools = [], schema } = options;
  const same = [instructions?.replace(CHANGING, "") ?? schema, tools.map(({ name }) => name).sort()];
  return `${gistOf(options)}-${sha256(canonicalJson(same)).slice(0, 6)}`;
}
