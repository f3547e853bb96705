// A simulated support agent with a tool loop, and its traces. It imports nothing of the product.
import { chat, exported, span } from "../traces/spans.js";

const tool = (name, properties) => ({ name, parameters: { type: "object", properties } });
const [number, string] = [{ type: "number" }, { type: "string" }];
export const TOOLS = [
  tool("get_order", { order: number }),
  tool("get_customer", { customer: number }),
  tool("refund", { order: number, amount: number, key: string }),
  tool("search", { query: string }),
  tool("escalate", { order: number }),
];

export const call = (name, args) => ({ name, arguments: args });
export const order = (n) => call("get_order", { order: n });
export const customer = (n) => call("get_customer", { customer: n + 500 });
export const refund = (n, more) => call("refund", { order: n, amount: n * 3, ...more });
export const thanks = (n) => `Thanks, order ${n} is refunded.`;

/** The turns of conversation `n`: each is a list of calls, or an answer in text. */
export const usual = (n) => [[order(n)], [customer(n)], [refund(n)], thanks(n)];

/**
 * The spans of one conversation, as Chat Completions. A turn `{ user }` is the user's, and `body(at)` changes the
 * request of a turn.
 */
export function spansOf(n, turns, { trace = n, first = 2, every = 1, tools = TOOLS, body = (_at) => ({}) } = {}) {
  const history = [{ role: "user", content: `Please refund order ${n}` }];
  return turns.flatMap((turn, at) => {
    if (turn.user) {
      history.push({ role: "user", content: turn.user });
      return [];
    }
    const calls = Array.isArray(turn) ? turn : [];
    const asked = calls.map(({ name, arguments: given }, i) => ({
      id: `call_${trace}_${first}_${at}_${i}`,
      type: "function",
      function: { name, arguments: JSON.stringify(given) },
    }));
    const message = asked.length > 0 ? { content: null, tool_calls: asked } : { content: turn };
    const { system = "You handle refunds.", ...rest } = body(at);
    const made = chat({
      trace,
      id: first + at * every,
      parent: 1,
      message,
      finish: asked.length > 0 ? "tool_calls" : "stop",
      body: {
        messages: [{ role: "system", content: system }, ...history],
        tools: tools.map((one) => ({ type: "function", function: one })),
        ...rest,
      },
    });
    history.push({ role: "assistant", ...message });
    for (const { id, function: called } of asked)
      history.push({ role: "tool", tool_call_id: id, content: `${called.name} ${called.arguments} in turn ${at + 1}` });
    return [made];
  });
}

/** An export of some spans, each trace under an agent called `support`. */
export function exportOf(spans) {
  const root = ({ traceId }) => ({ ...span({ attributes: { "gen_ai.agent.name": "support" } }), traceId });
  return exported([...new Map(spans.map((one) => [one.traceId, root(one)])).values(), ...spans]);
}

/** A model that takes the turns of `turnsOf(n)`. It knows how far it is by the calls and answers in its history. */
export function playing(turnsOf) {
  return (_prompt, { messages = [], ...options }) => {
    const n = Number(/\d+/.exec(messages[0]?.content[0].text ?? _prompt)[0]);
    const own = messages.filter(({ role }) => role === "assistant").flatMap(({ content }) => content);
    let done = own.length;
    const turns = turnsOf(n, options).filter((turn) => !turn.user);
    const next = turns.find((turn) => {
      done -= Array.isArray(turn) ? turn.length : 1;
      return done < 0;
    });
    const turn = next ?? turns.at(-1);
    return Array.isArray(turn) ? { toolCalls: turn } : turn;
  };
}
