// The app whose runs are in test/frozen/app, with simulated answers. Its requests must stay as they are.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const schema = { type: "object", properties: { team: { enum: ["billing", "shipping"] } }, required: ["team"] };
const step = (name) => ({ headers: { "x-agentprism-step": name } });

/** It uses each of the three APIs, a stream, a tool, a schema, embeddings, a timestamp and a UUID. */
export async function support({ ticket }, { env }) {
  const openai = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY });
  const anthropic = new Anthropic({ baseURL: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY });
  const messages = [
    { role: "system", content: `Route the ticket. It is ${new Date().toISOString()}.` },
    { role: "user", content: `${ticket} Request ${crypto.randomUUID()}.` },
  ];
  const response_format = { type: "json_schema", json_schema: { name: "route", schema } };
  const [routed, { data }] = await Promise.all([
    openai.chat.completions.create({ model: "gpt-4.1", messages, response_format }, step("route")),
    openai.embeddings.create({ model: "text-embedding-3-small", input: ticket, encoding_format: "float" }),
  ]);
  const { team } = JSON.parse(routed.choices[0].message.content);
  const tools = [{ name: "assign", input_schema: schema }];
  const turns = [{ role: "user", content: `${ticket} It is for ${team}.` }];
  const { content } = await anthropic.messages
    .stream({ model: "claude-opus-4-6", max_tokens: 200, system: "Assign the ticket.", tools, messages: turns })
    .finalMessage();
  const rated = await openai.responses.create({ model: "gpt-4.1", instructions: "Rate its urgency.", input: ticket });
  return { assigned: content[0].input.team, urgency: Number(rated.output_text), size: data[0].embedding[0] };
}
