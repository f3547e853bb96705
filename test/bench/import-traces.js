// Imports simulated traces, and prints the time and the peak memory. Run `npm run build` first.
// Usage: node test/bench/import-traces.js lines|document|json|csv megabytes [options of import]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeTraces } from "./traces.js";

const [form, megabytes, ...options] = process.argv.slice(2);
const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const PEAK =
  'data:text/javascript,process.on("exit",()=>console.log("peak MiB:",process.resourceUsage().maxRSS>>10,"processor seconds:",Math.round((process.cpuUsage().user+process.cpuUsage().system)/1e6)))';

const folder = mkdtempSync(join(tmpdir(), "evals-import-"));
try {
  writeTraces(join(folder, "traces"), Number(megabytes) * 1e6, form);
  const started = performance.now();
  spawnSync(process.execPath, ["--import", PEAK, MAIN, "import", "traces", ...options], {
    cwd: folder,
    stdio: "inherit",
  });
  console.log(`seconds: ${Math.round((performance.now() - started) / 1000)}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
