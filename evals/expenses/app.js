// An app with no script: it books an expense note through the `openai` client.
import OpenAI from "openai";

const MODEL = "granite-3.3-2b";
const READ = `Read the expense note. Answer in JSON with the "amount" that was paid in all, and its "currency".`;
const BOOK = `Book the expense note. Answer in JSON with its "account":
- travel: fares, fuel and parking
- lodging: hotels and rooms
- meals: food and drink
- software: licences and online services
- equipment: devices and office supplies`;

/** @type {import("agentprism-evals/core").App} */
export async function app({ note }, { env }) {
  const client = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY });

  async function ask(step, instructions, properties) {
    const schema = { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
    const { choices } = await client.chat.completions.create(
      {
        model: MODEL,
        temperature: 0,
        messages: [
          { role: "system", content: instructions },
          { role: "user", content: note },
        ],
        response_format: { type: "json_schema", json_schema: { name: step, strict: true, schema } },
      },
      { headers: { "x-agentprism-step": step } },
    );
    return JSON.parse(choices[0].message.content);
  }

  const { amount, currency } = await ask("read", READ, {
    amount: { type: "number" },
    currency: { type: "string", enum: ["USD", "EUR", "GBP"] },
  });
  const { account } = await ask("book", BOOK, {
    account: { type: "string", enum: ["travel", "lodging", "meals", "software", "equipment"] },
  });
  return { amount, currency, account, needsApproval: amount > (account === "meals" ? 50 : 200) };
}
