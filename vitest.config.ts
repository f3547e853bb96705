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
  },
});
