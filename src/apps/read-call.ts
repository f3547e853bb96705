import { canonicalJson, type JsonObject, sha256 } from "../data/json.js";
import { renewed, volatileIn } from "../data/volatile.js";
import type { Message, Part } from "../model/conversation.js";
import type { Request } from "../model/request.js";
import type { ApiName, Protocol, RequestOptions, Verbatim } from "../model/runner.js";
import { redactor } from "../secrets/secrets.js";
import { readRequestBody } from "../traces/dialects/request-body.js";
import { derivedName } from "../traces/step-names.js";
import { toExchange } from "../traces/to-request.js";
import { asFields, defined } from "../traces/values.js";

/** A call of an app, in our terms. */
export interface ProxiedRequest extends Request {
  /** Set if the request holds what only its own API can carry, so that it can be sent only as it was written. */
  untestable?: string;
}

/** The header with which an app names the step of a call. */
export const STEP_HEADER = "x-agentprism-step";

/** Reads the body of a call to one of the three APIs. */
export function readCall(
  protocol: Protocol,
  api: ApiName,
  body: JsonObject,
  headers: Record<string, string>,
): ProxiedRequest {
  const asked = readRequestBody(body);
  const wantsMore = Number(body.n) > 1 || body.logprobs || body.top_logprobs;
  const lost = [...asked.lost, ...(wantsMore ? ["several answers or their log-probabilities"] : [])];
  const { prompt, options, missing } = toExchange({ ...asked, lost, answer: [], unrecorded: [] });
  const lacks = [...missing.filter((what) => what !== "the answer"), ...(asked.continues ? ["stored turns"] : [])];
  const { stream: _stream, stream_options: _usage, ...whole } = body;
  const fields = lacks.length > 0 ? whole : otherFields(body, asked.otherSettings ?? []);
  return {
    prompt,
    options: defined({
      label: headers[STEP_HEADER] || nameOf(options),
      ...options,
      model: `${protocol}/${body.model}`,
      writtenFor: `${protocol}/${body.model}`,
      messages: options.messages && withOwnIds(options.messages),
      extra: fields && defined({ api, fields, beta: headers["anthropic-beta"] }),
    }),
    untestable:
      lacks.length > 0 ? `no other model can be sent its request, for lack of ${lacks.join(", ")}.` : undefined,
  };
}

function otherFields(body: JsonObject, names: string[]): JsonObject | undefined {
  const entries = Object.entries(body).filter(([name]) => names.includes(name));
  const { verbosity } = asFields(body.text);
  if (names.includes("verbosity") && typeof verbosity === "string") entries.push(["text", { verbosity }]);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function nameOf(options: RequestOptions): string {
  const instructions = redactor()(options.instructions);
  return derivedName({ ...options, instructions: renewed(instructions, volatileIn(instructions), []) });
}

/** The ids of tool calls differ in every run, and so does the order in which tools finish. Neither changes a request. */
function withOwnIds(messages: Message[]): Message[] {
  const ids = new Map<string, string[]>();
  let calls = 0;
  const renamed = (part: Part): Part => {
    if (part.type === "toolResult") return { ...part, id: ids.get(part.id)?.shift() ?? part.id };
    if (part.type !== "toolCall") return part;
    // Nine letters and digits are the one form that every provider takes.
    const id = `call${String(++calls).padStart(5, "0")}`;
    ids.set(part.id, [...(ids.get(part.id) ?? []), id]);
    return { ...part, id };
  };
  const idOf = (part: Part): string => ("id" in part ? part.id : "");
  return messages.map((message) => {
    const content = message.content.map(renamed);
    if (message.role === "tool") content.sort((a, b) => idOf(a).localeCompare(idOf(b)));
    return { ...message, content };
  });
}

/** A call that is no step, as a request by which its reply is stored. A form's boundary differs each time. */
export function otherCall({ protocol, method, path, query, headers, body }: Verbatim, json: unknown): Request {
  const [, boundary = ""] = /boundary=([^;]+)/.exec(headers["content-type"] ?? "") ?? [];
  const content = json ?? sha256(body?.toString("latin1").replaceAll(boundary, "") ?? "");
  const [label, { model = "none" }] = [`${method} ${path}`, asFields(json)];
  return { prompt: canonicalJson([label, query, content]), options: { label, model: `${protocol}/${model}` } };
}
