import { describeSubstitution } from "agentprism-evals";
import { local } from "./triage/local-models.js";

await describeSubstitution("triage", {
  baselines: "fixtures/triage/*.json",
  candidates: ["local/granite-3.3-2b-q8", "local/granite-3.3-2b-q4", "local/smollm2-360m"],
  judge: "local/olmo-2-1b",
  // Also rerun the whole workflow with the 8-bit build on both structured steps, and only report how that goes.
  plan: { classify: "local/granite-3.3-2b-q8", extract: "local/granite-3.3-2b-q8" },
  gate: false,
  // Each ticket is answered once, which keeps the recording short on a processor.
  trials: 1,
  ...local,
});
