import { isRecord, type Json, jsonIn } from "../../data/json.js";
import type { Verbatim } from "../runner.js";
import { readUsage } from "./billing.js";
import { chatApi } from "./chat-api.js";
import { messagesApi } from "./messages-api.js";
import type { Prepared } from "./prepare.js";
import type { Api, Call, ProviderReply, ProviderTurn, Question } from "./provider.js";
import { responsesApi } from "./responses-api.js";

const APIS = { chat: chatApi, responses: responsesApi, messages: messagesApi };

/** A call that is sent as its app wrote it. Nothing of it is adapted or conceded, and the whole reply is reported. */
export function asWritten({ provider, request }: Call, verbatim: Verbatim): Prepared {
  const { api: name, method, path, query, headers, body, stream = false } = verbatim;
  const api: Api = {
    ...(name ? APIS[name] : chatApi),
    async send(_question, client) {
      const isAnthropics = provider.name === "anthropic";
      const { default: Client } = await (isAnthropics ? import("@anthropic-ai/sdk") : import("openai"));
      const sent = { method: method as "post", path: isAnthropics ? `/v1${path}` : path, query, headers, body };
      const response = await new Client(client).request(sent).asResponse();
      return name ? response : Response.json(await contentOf(response));
    },
    read(reply) {
      const read = name ? APIS[name].read(reply) : readOther(reply);
      if (read.ending !== "error") request.onReply?.({ api: name, streamed: stream || undefined, body: reply as Json });
      return read;
    },
  };
  const { schema, tools } = request;
  const question = { stream, tools, turns: [] as ProviderTurn[] } as Question;
  return { api, question, schema, adapted: undefined, tools: [], json: Boolean(schema), negotiable: [], leftOut: [] };
}

function readOther(reply: unknown): ProviderReply {
  const { usage } = Object(Object(reply).json);
  const billed = isRecord(usage) ? readUsage({ output_tokens: 0, ...usage }, "within", undefined) : undefined;
  return { ending: "complete", text: "", calls: [], thoughts: [], usage: billed };
}

/** The reply to a call that is no step may be anything, such as speech. */
async function contentOf(response: Response): Promise<Json> {
  const bytes = Buffer.from(await response.arrayBuffer());
  const type = response.headers.get("content-type") ?? "application/octet-stream";
  const json = type.includes("json") ? (jsonIn(bytes.toString()) as Json | undefined) : undefined;
  return json === undefined ? { type, base64: bytes.toString("base64") } : { json };
}
