// A simulated coding agent that speaks the Agent Client Protocol on its standard streams. It reads notes.txt.
import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const folders = new Map();
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {}, authMethods: [] }),
  "session/new"({ cwd }) {
    const sessionId = `session-${folders.size}`;
    folders.set(sessionId, cwd);
    return { sessionId };
  },
  "session/prompt"({ sessionId, prompt }) {
    if (JSON.stringify(prompt).includes("forbidden")) return { stopReason: "refusal" };
    const update = (content) => send({ method: "session/update", params: { sessionId, update: content } });
    const file = `${folders.get(sessionId)}/notes.txt`;
    update({
      sessionUpdate: "tool_call",
      toolCallId: "1",
      title: "Read notes",
      kind: "read",
      rawInput: { path: "notes.txt" },
    });
    const text = existsSync(file) ? readFileSync(file, "utf8") : "no-notes";
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    return { stopReason: "end_turn", usage: { inputTokens: 90, outputTokens: 10, totalTokens: 100 } };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined && method) send({ id, result: METHODS[method]?.(params) ?? {} });
}
