// Simulated traces for the benchmarks of `import`.
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { chat, exported, span } from "../traces/spans.js";

const TURNS = 4;

const messagesOf = (trace, turn) => [
  { role: "system", content: "You answer the customers of a shop. ".repeat(40) },
  { role: "user", content: `Ticket ${trace}, turn ${turn}: ${'my "parcel" has not come.\n'.repeat(100)}` },
];

/** The last turn is the trace's root. */
function spanOf(trace, turn) {
  if (turn === TURNS) return span({ trace, id: 99, name: "support-agent" });
  return chat({ trace, id: turn + 1, parent: 99, body: { messages: messagesOf(trace, turn) } });
}

/** The same call as a row of Langfuse's export. */
function rowOf(trace, turn) {
  const [input, output] = [messagesOf(trace, turn), { role: "assistant", content: "Done." }];
  const startTime = new Date(1_800_000_000_000 + turn * 1000).toISOString();
  const named = { id: `${trace}-${turn}`, traceId: `${trace}`, type: "GENERATION", name: "support-agent" };
  return { ...named, startTime, model: "gpt-4.1", input, output, usageDetails: { input: 100, output: 10 } };
}

function writeLangfuse(file, bytes, isCsv) {
  const cell = (value) => `"${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
  const text = (row) => (isCsv ? `${Object.values(row).map(cell)}\n` : `${JSON.stringify(row)},`);
  const traces = Math.ceil(bytes / (TURNS * text(rowOf(1, 0)).length));
  appendFileSync(file, isCsv ? `${Object.keys(rowOf(1, 0))}\n` : "[");
  for (let turn = 0; turn < TURNS; turn++)
    for (let first = 1; first <= traces; first += 100)
      appendFileSync(file, Array.from({ length: 100 }, (_, at) => text(rowOf(first + at, turn))).join(""));
  if (!isCsv) appendFileSync(file, "{}]");
}

/** Writes about so many bytes of traces into `folder`: OTLP as one `document` or as `lines`, or Langfuse's `json` or `csv`. */
export function writeTraces(folder, bytes, form) {
  mkdirSync(folder);
  if (form === "json" || form === "csv") return writeLangfuse(join(folder, `all.${form}`), bytes, form === "csv");
  const traces = Math.ceil(bytes / (TURNS * JSON.stringify(spanOf(1, 0)).length));
  const [head, tail] = exported(["|"]).split('"|"');
  const isOne = form === "document";
  const write = (turn, text) => appendFileSync(join(folder, isOne ? "all.json" : `${turn}.jsonl`), text);
  if (isOne) write(0, head);
  // Turn by turn, so that the spans of a trace are as far apart as they can be.
  for (let turn = 0; turn <= TURNS; turn++) {
    for (let first = 1; first <= traces; first += 100) {
      const spans = Array.from({ length: 100 }, (_, at) => spanOf(first + at, turn));
      write(turn, isOne ? `${turn > 0 || first > 1 ? "," : ""}${JSON.stringify(spans).slice(1, -1)}` : exported(spans));
    }
  }
  if (isOne) write(0, tail);
}
