import { describeSubstitution } from "agentprism-evals";
import { local } from "./triage/local-models.js";

await describeSubstitution("triage", {
  baselines: "fixtures/triage/*.json",
  candidates: ["local/smollm2-1.7b-instruct", "local/smollm2-360m-instruct"],
  judge: "local/granite-3.3-2b-instruct",
  ...local,
});
