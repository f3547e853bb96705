// Simulated traces for the benchmarks of `import`.
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { chat, exported, span } from "../traces/spans.js";

const TURNS = 4;

/** The last turn is the trace's root. */
function spanOf(trace, turn) {
  if (turn === TURNS) return span({ trace, id: 99, name: "support-agent" });
  const messages = [
    { role: "system", content: "You answer the customers of a shop. ".repeat(40) },
    { role: "user", content: `Ticket ${trace}, turn ${turn}: ${'my "parcel" has not come.\n'.repeat(100)}` },
  ];
  return chat({ trace, id: turn + 1, parent: 99, body: { messages } });
}

/** Writes about so many bytes of traces into `folder`, as one `document` or as `lines`. */
export function writeTraces(folder, bytes, form) {
  mkdirSync(folder);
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
