// A project that follows the guide of release 0.2.0. That release's tarball recorded, imported and ran it against the
// simulated provider, and what it stored is in test/frozen/0.2.0. Neither may change.
import { SCRIPT } from "../shop.js";

export const PROJECT = {
  "package.json": '{ "name": "shop", "private": true, "type": "module" }',
  "vitest.config.mts": `import { evalsPlugin } from "agentprism-evals/plugin";
    import { defineConfig } from "vitest/config";
    export default defineConfig({ plugins: [evalsPlugin()] });`,
  "workflows/triage.js": SCRIPT,
  "evals/triage.eval.ts": `import { describeSubstitution } from "agentprism-evals";
    await describeSubstitution("triage", {
      baselines: "fixtures/triage/*.json",
      candidates: ["anthropic/claude-haiku-4-5"],
      judge: "openai/gpt-5.6-sol",
    });`,
  "evals/guard.eval.ts": `import { describeSubstitution } from "agentprism-evals";
    await describeSubstitution("guard", { baselines: "fixtures/triage/*.json", script: "workflows/triage.js" });`,
  "evals/shop.eval.ts": `import { describeSubstitution } from "agentprism-evals";
    await describeSubstitution("shop", {
      baselines: "fixtures/shop/*.json",
      candidates: ["openai/gpt-5.4-mini"],
      judge: "anthropic/claude-sonnet-5-5",
      earlyStop: false,
    });`,
  "evals/by-hand.eval.ts": `import { comparable, substitutionHarness } from "agentprism-evals";
    import { describeEval } from "vitest-evals";
    describeEval("by hand", { harness: substitutionHarness(), judges: [comparable()] }, (it) => {
      it.concurrent.for(["ticket-1", "ticket-2"])("%s", async (ticket, { run }) => {
        await run({ baseline: "fixtures/triage/" + ticket + ".json", target: "classify", model: "openai/gpt-5.4-nano" });
      });
    });`,
  "evals/agent.eval.ts": `import { agentHarness, describeAgent, expectation } from "agentprism-evals";
    await describeAgent("assistant", {
      agents: { mine: agentHarness(() => ({ toolCalls: [{ name: "get_weather", args: { city: "Oslo" } }] })) },
      cases: [{ name: "rain", instruction: "Will it rain in Oslo?", expect: [expectation.calledToolWith("get_weather", { city: "Oslo" })] }],
    });`,
};
