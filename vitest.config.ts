import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { evalsPlugin } from "./src/plugin.js";

const source = (entry: string): string => fileURLToPath(new URL(`src/${entry}.ts`, import.meta.url));

export default defineConfig({
  plugins: [evalsPlugin()],
  resolve: {
    alias: { "agentprism-evals/core": source("core"), "agentprism-evals": source("index") },
  },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/conformance/**", "test/package/**"],
    globalSetup: "test/scratch.ts",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    // Loading the source again for each file would take longer than its tests do.
    isolate: false,
    unstubEnvs: true,
    restoreMocks: true,
  },
});
