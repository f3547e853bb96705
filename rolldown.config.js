// Node loads a few large files much faster than many small ones, so each process gets a bundle of what it uses.
import { readFileSync } from "node:fs";
import { defineConfig } from "rolldown";
import { Visitor } from "rolldown/utils";
import manifest from "./package.json" with { type: "json" };

const PACKAGES = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

/** On Node 20, `{ ...a, b }` gives each object a hidden class of its own, and takes five times as long as `{ ...null, ...a, b }`. */
const plainSpreads = {
  name: "plain-spreads",
  renderChunk(code) {
    const starts = [];
    new Visitor({
      ObjectExpression({ properties: [first, second] }) {
        if (second && first.type === "SpreadElement") starts.push(first.start);
      },
    }).visit(this.parse(code));
    return [0, ...starts].map((start, at) => code.slice(start, starts[at])).join("...null, ");
  },
};

/** The packages in `inlined` go into the bundle, under their licences. All others are imported. */
function bundle(name, input, inlined = []) {
  const licences = inlined.map((one) => `/*! ${one}\n${readFileSync(`node_modules/${one}/LICENSE`, "utf8")}*/`);
  return {
    input,
    platform: "node",
    plugins: [plainSpreads],
    external: PACKAGES.filter((one) => !inlined.includes(one)).map((one) => new RegExp(`^${one}(/|$)`)),
    // No module does anything when it is loaded.
    treeshake: { moduleSideEffects: false },
    output: {
      dir: "dist",
      cleanDir: name === "worker",
      chunkFileNames: `${name}-[name].js`,
      footer: licences.join("\n"),
    },
  };
}

export default defineConfig([
  // In a worker, vitest-evals has loaded zod already.
  bundle("worker", { index: "src/index.ts", core: "src/core.ts" }),
  bundle("main", { plugin: "src/plugin.ts", reporter: "src/reporter.ts" }, ["zod"]),
  bundle("production", { cascade: "src/cascade.ts" }, ["zod"]),
  bundle("cli", { "cli/main": "src/cli/main.ts" }, ["zod"]),
]);
