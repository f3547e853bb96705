import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { evalsPlugin } from "./src/plugin.js";

export default defineConfig({
  plugins: [evalsPlugin()],
  resolve: {
    alias: [{ find: /^agentprism-evals$/, replacement: fileURLToPath(new URL("src/index.ts", import.meta.url)) }],
  },
  test: { include: ["test/**/*.test.ts"], exclude: ["test/conformance/**", "test/package/**"], testTimeout: 120_000 },
});
