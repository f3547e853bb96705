// A simulated provider on loopback, which speaks Chat Completions, Responses, Messages and embeddings.
import { createServer } from "node:http";

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

/** What a request asks, whichever API it is in. */
function read(body) {
  const turns =
    typeof body.input === "string" ? [{ role: "user", content: body.input }] : (body.messages ?? body.input);
  const isSystem = ({ role }) => role === "system" || role === "developer";
  const parts = turns.flatMap((turn) => [turn, ...(Array.isArray(turn.content) ? turn.content : [])]);
  const isResult = ({ role, type }) => role === "tool" || type === "tool_result" || type === "function_call_output";
  return {
    model: body.model,
    system: textOf(body.system ?? body.instructions ?? turns.find(isSystem)?.content),
    user: textOf(turns.find(({ role }) => role === "user")?.content),
    results: parts.filter(isResult).map((part) => textOf(part.output ?? part.content)),
    tools: Boolean(body.tools?.length),
  };
}

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

const APIS = {
  "/v1/chat/completions"({ text, calls }, { model, stream_options }, id) {
    const tool_calls = calls.map(([name, input], at) => ({
      id: `call_${id}_${at}`,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const [head, finish_reason] = [{ id: `chatcmpl-${id}`, created: 5, model }, calls.length ? "tool_calls" : "stop"];
    const usage = { prompt_tokens: 1000, completion_tokens: 20, total_tokens: 1020 };
    const message = { role: "assistant", content: text || null, ...(calls.length > 0 && { tool_calls }) };
    const deltas = [
      ...halves(text).map((content) => ({ role: "assistant", content })),
      ...tool_calls.map((call, index) => ({ tool_calls: [{ ...call, index }] })),
    ];
    return {
      whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
      events: [
        ...deltas.map((delta) => ({ ...head, choices: [{ index: 0, delta }] })),
        { ...head, choices: [{ index: 0, delta: {}, finish_reason }] },
        ...(stream_options?.include_usage ? [{ ...head, choices: [], usage }] : []),
      ],
    };
  },
  "/v1/responses"({ text, calls }, { model }, id) {
    const content = [{ type: "output_text", text, annotations: [] }];
    const output = [
      ...(text ? [{ type: "message", id: `msg_${id}`, role: "assistant", status: "completed", content }] : []),
      ...calls.map(([name, input], at) => ({
        type: "function_call",
        id: `fc_${id}_${at}`,
        call_id: `call_${id}_${at}`,
        status: "completed",
        name,
        arguments: JSON.stringify(input),
      })),
    ];
    const usage = { input_tokens: 1000, output_tokens: 20, total_tokens: 1020 };
    const whole = { id: `resp_${id}`, object: "response", created_at: 5, model, status: "completed", output, usage };
    return { whole, events: [{ type: "response.completed", response: whole }] };
  },
  "/v1/messages"({ text, calls }, { model, thinking }, id) {
    const content = [
      ...(thinking?.type === "adaptive" ? [{ type: "thinking", thinking: "Hm.", signature: `signed-${id}` }] : []),
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map(([name, input], at) => ({ type: "tool_use", id: `toolu_${id}_${at}`, name, input })),
    ];
    const ending = { stop_reason: calls.length ? "tool_use" : "end_turn", stop_sequence: null };
    const usage = { input_tokens: 1000, output_tokens: 20 };
    const head = { id: `msg_${id}`, type: "message", role: "assistant", model, usage };
    const blocks = content.flatMap((block, index) => [
      { type: "content_block_start", index, content_block: { ...block, ...(block.input && { input: {} }) } },
      ...halves(block.input ? JSON.stringify(block.input) : "")
        .filter(Boolean)
        .map((partial_json) => ({
          type: "content_block_delta",
          index,
          delta: { type: "input_json_delta", partial_json },
        })),
    ]);
    return {
      whole: { ...head, content, ...ending },
      events: [
        { type: "message_start", message: { ...head, content: [] } },
        ...blocks,
        { type: "message_delta", delta: ending, usage },
      ],
    };
  },
};

/** `answer` gets what was asked, and gives a text, `{ text, calls: [[name, arguments]] }` or `{ status }`. */
export async function openProvider(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const bytes = Buffer.concat(await request.toArray());
    const body = request.headers["content-type"] === "application/json" ? JSON.parse(bytes) : undefined;
    const id = requests.push({ path: request.url, headers: request.headers, body, bytes });
    const json = (value, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (request.url === "/v1/embeddings")
      return json({ data: [{ embedding: [body.input.length, 0.5] }], usage: { prompt_tokens: 9, total_tokens: 9 } });
    const api = APIS[request.url.replace(/\?.*/, "")];
    if (!api) return response.writeHead(200, { "content-type": "audio/mpeg" }).end(Buffer.from([255, 0, 254]));
    const said = await answer(read(body));
    if (said.status) return json({ error: { message: "No." } }, said.status);
    const { whole, events } = api(
      { text: "", calls: [], ...(typeof said === "string" ? { text: said } : said) },
      body,
      id,
    );
    if (!body.stream) return json(whole);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      events.map((one) => `${one.type ? `event: ${one.type}\n` : ""}data: ${JSON.stringify(one)}\n\n`).join(""),
    );
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    requests,
    env: {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: "the-real-key-for-openai",
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "the-real-key-for-anthropic",
    },
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
