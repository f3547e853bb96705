import { describeSubstitution } from "agentprism-evals";
import { app } from "./expenses/app.js";
import { local } from "./local-models.js";

// The app's calls go through a proxy on loopback, which swaps their model.
await describeSubstitution("expenses", {
  baselines: "fixtures/expenses/*.json",
  app,
  candidates: ["openai/granite-3.3-2b-q8"],
  gate: false,
  trials: 1,
  ...local,
});
