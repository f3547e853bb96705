import { describeSubstitution } from "agentprism-evals";
import { local } from "./local-models.js";

await describeSubstitution("triage", {
  baselines: "fixtures/triage/*.json",
  // The third step, `reply`, is free text. That takes a judge, and no small local model has passed the judge's check.
  steps: ["classify", "extract"],
  candidates: ["local/granite-3.3-2b-q8", "local/granite-3.3-2b-q4", "local/smollm2-360m"],
  cascades: true,
  // Each ticket is answered once, which keeps the recording short on a processor.
  trials: 1,
  ...local,
});
