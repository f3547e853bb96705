import { modelRouter, openaiRunner } from "agentprism-evals/core";

/** The models of serve-models.sh. Every answer is stored, so the server is needed only to record them again. */
export const local = {
  runner: modelRouter({
    local: openaiRunner({ baseURL: "http://127.0.0.1:8080/v1", maxTokens: 200, timeoutMs: 900_000 }),
  }),
  prices: {
    "local/granite-3.3-2b-q8": { input: 2.5, output: 10 },
    "local/granite-3.3-2b-q4": { input: 1.7, output: 6.8 },
    "local/smollm2-360m": { input: 0.36, output: 1.44 },
    "local/olmo-2-1b": { input: 1, output: 4 },
  },
};
