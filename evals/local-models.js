import { modelRouter, openaiRunner } from "agentprism-evals/core";

// A port on loopback is no part of a stored answer's key, so the server may be on any.
const baseURL = `http://127.0.0.1:${process.env.LLAMA_ARG_PORT ?? 8080}/v1`;
const server = openaiRunner({ baseURL, maxTokens: 200, timeoutMs: 900_000 });

/** The models of recording/serve-models.sh. Every answer is stored, so the server is needed only to record more. */
export const local = {
  // An app's calls through the `openai` client are named `openai/`, whichever server answers them.
  runner: modelRouter({ local: server, openai: server }),
  // Example figures in USD per million tokens: the processor time that each model took to read and to write a token
  // on one AMD EPYC core, at $0.036 a core-hour. So 0.74 stands for 74 ms. Cached input is priced like any other.
  prices: {
    "granite-3.3-2b": { input: 0.89, output: 3.69 },
    "granite-3.3-2b-q8": { input: 0.74, output: 1.97 },
    "granite-3.3-2b-q4": { input: 0.61, output: 1.22 },
    "smollm2-360m": { input: 0.11, output: 0.28 },
  },
};
