import { describeSubstitution } from "agentprism-evals";
import { local } from "./local-models.js";

// Guards the script on pull requests. While it is unchanged, this calls nothing.
await describeSubstitution("triage script", {
  baselines: "fixtures/triage/*.json",
  script: "evals/triage/workflow.js",
  trials: 1,
  ...local,
});
