// A simulated judge on loopback that speaks Anthropic's and OpenAI's APIs, and counts a prompt cache as their guides say.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const FEWEST_TOKENS = 1024;
const OUTPUT_TOKENS = 40;
const tokensOf = (text) => Math.ceil(text.length / 4);

/**
 * An entry is read only at a marked place, and only once the request that wrote it has been answered. OpenAI also marks
 * the end of the prompt unless told not to. With `ignoreMarks`, requests are counted as if they had no marks.
 */
export async function cachingServer(verdictOf, { ignoreMarks = false } = {}) {
  const entries = new Set();
  const calls = [];
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const isAnthropic = request.url.endsWith("/messages");
    const blocks = [body.system ?? [], ...body.messages.map(({ content }) => content)].flatMap((content) =>
      typeof content === "string" ? [{ text: content }] : content,
    );
    const marked = [];
    let prompt = "";
    for (const block of blocks) {
      prompt += block.text;
      if (!ignoreMarks && (block.cache_control || block.prompt_cache_breakpoint)) marked.push(prompt);
    }
    if (!isAnthropic && (ignoreMarks || body.prompt_cache_options?.mode !== "explicit")) marked.push(prompt);
    const kept = marked.filter((start) => tokensOf(start) >= FEWEST_TOKENS);
    const cacheRead = tokensOf(kept.findLast((start) => entries.has(start)) ?? "");
    const cacheWrite = tokensOf(kept.at(-1) ?? "") - cacheRead;
    const input = tokensOf(prompt) - cacheRead - cacheWrite;
    calls.push({ prompt, input, cacheRead, cacheWrite, output: OUTPUT_TOKENS });
    await sleep(20);
    for (const start of kept) entries.add(start);

    const text = JSON.stringify({ reason: "Simulated.", verdict: verdictOf(prompt) });
    const reply = isAnthropic
      ? {
          content: [{ type: "text", text }],
          stop_reason: "end_turn",
          usage: {
            input_tokens: input,
            output_tokens: OUTPUT_TOKENS,
            cache_read_input_tokens: cacheRead,
            cache_creation_input_tokens: cacheWrite,
          },
        }
      : {
          choices: [{ message: { content: text }, finish_reason: "stop" }],
          usage: {
            prompt_tokens: tokensOf(prompt),
            completion_tokens: OUTPUT_TOKENS,
            prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
          },
        };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, calls, close };
}
