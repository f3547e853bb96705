import { modelRouter, openaiRunner } from "agentprism-evals/core";

/** The models of serve-models.sh. Every answer is stored, so the server is needed only to record them again. */
export const local = {
  runner: modelRouter({
    local: openaiRunner({ baseURL: "http://127.0.0.1:8080/v1", maxTokens: 200, timeoutMs: 900_000 }),
  }),
  // Example figures in USD per million tokens: the processor time that each model took to read and to write a token
  // on one AMD EPYC core, at $0.036 a core-hour. So 0.74 stands for 74 ms. Cached input is priced like any other.
  prices: {
    "local/granite-3.3-2b": { input: 0.89, output: 3.69 },
    "local/granite-3.3-2b-q8": { input: 0.74, output: 1.97 },
    "local/granite-3.3-2b-q4": { input: 0.61, output: 1.22 },
    "local/smollm2-360m": { input: 0.11, output: 0.28 },
    "local/olmo-2-1b": { input: 0.33, output: 0.99 },
  },
};
