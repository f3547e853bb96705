// Imports 1 GB of simulated traces, and prints the time and the peak memory. Run `npm run build` first.
// Usage: node test/bench/import-traces.js lines|document [options of import]
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chat, exported, span } from "../traces/spans.js";

const [form, ...options] = process.argv.slice(2);
const BYTES = 1e9;
const TURNS = 4;
const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const PEAK = 'data:text/javascript,process.on("exit",()=>console.log("peak MiB:",process.resourceUsage().maxRSS>>10))';

/** The last turn is the trace's root. */
function spanOf(trace, turn) {
  if (turn === TURNS) return span({ trace, id: 99, name: "support-agent" });
  const messages = [
    { role: "system", content: "You answer the customers of a shop. ".repeat(40) },
    { role: "user", content: `Ticket ${trace}, turn ${turn}: ${'my "parcel" has not come.\n'.repeat(100)}` },
  ];
  return chat({ trace, id: turn + 1, parent: 99, body: { messages } });
}

const folder = mkdtempSync(join(tmpdir(), "evals-import-"));
try {
  mkdirSync(join(folder, "traces"));
  const traces = Math.ceil(BYTES / (TURNS * JSON.stringify(spanOf(1, 0)).length));
  const [head, tail] = exported(["|"]).split('"|"');
  const isOne = form === "document";
  const write = (turn, text) => appendFileSync(join(folder, "traces", isOne ? "all.json" : `${turn}.jsonl`), text);
  if (isOne) write(0, head);
  // Turn by turn, so that the spans of a trace are as far apart as they can be.
  for (let turn = 0; turn <= TURNS; turn++) {
    for (let first = 1; first <= traces; first += 100) {
      const spans = Array.from({ length: 100 }, (_, at) => spanOf(first + at, turn));
      write(turn, isOne ? `${turn > 0 || first > 1 ? "," : ""}${JSON.stringify(spans).slice(1, -1)}` : exported(spans));
    }
  }
  if (isOne) write(0, tail);
  const started = performance.now();
  spawnSync(process.execPath, ["--import", PEAK, MAIN, "import", "traces", ...options], {
    cwd: folder,
    stdio: "inherit",
  });
  console.log(`seconds: ${Math.round((performance.now() - started) / 1000)}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
