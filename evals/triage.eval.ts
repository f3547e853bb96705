import { describeSubstitution, modelRouter, openaiRunner } from "agentprism-evals";

// Every answer is stored in fixtures/answers, so the server is needed only to record them again.
const local = openaiRunner({ baseURL: "http://127.0.0.1:8080/v1", maxTokens: 200 });

await describeSubstitution("triage", {
  baselines: "fixtures/triage/*.json",
  candidates: ["local/smollm2-1.7b-instruct", "local/smollm2-360m-instruct"],
  judge: "local/granite-3.3-2b-instruct",
  runner: modelRouter({ local }),
  // Example figures in USD per million tokens, in step with the models' sizes.
  prices: {
    "local/granite-3.3-2b-instruct": { input: 2.5, output: 10 },
    "local/smollm2-1.7b-instruct": { input: 1.7, output: 6.8 },
    "local/smollm2-360m-instruct": { input: 0.36, output: 1.44 },
  },
});
