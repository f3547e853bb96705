import type { TestCase, TestModule } from "vitest/node";
import { duration, usd, whole } from "../report/figures.js";

const EVERY_MS = { terminal: 200, log: 10_000 };
const FIRST_AFTER_MS = 1000;
const CLEAR_LINE = "\r\u001b[K";

/** A line on how far a run is: rewritten in place on a terminal, and printed now and then in a log. */
export class ProgressLine {
  readonly #stream = process.stderr;
  readonly #started = performance.now();
  readonly #bought = new Map<string, number>();
  readonly #timer: NodeJS.Timeout;
  #planned = 0;
  #done = 0;
  #missed = 0;
  #due = FIRST_AFTER_MS;

  constructor() {
    this.#timer = setInterval(() => this.#show(), EVERY_MS.terminal).unref();
  }

  /** Counts a file's trials in. */
  expect(module: TestModule): void {
    for (const test of module.children.allTests()) if (isTrial(test) && test.options.mode === "run") this.#planned++;
  }

  /** Counts a test as done, with what it bought. */
  finish(test: TestCase): void {
    const { entries = [], agentTrial } = test.meta().agentprismEvals ?? {};
    for (const receipt of entries.flatMap((entry) => (entry.kind === "receipts" ? entry.receipts : []))) {
      if (receipt.ageDays === undefined) this.#bought.set(receipt.key, receipt.cost ?? 0);
    }
    if (!isTrial(test) || test.options.mode !== "run") return;
    const { outcome } = entries.find((entry) => entry.kind === "trial")?.result ?? agentTrial ?? { outcome: "error" };
    this.#done++;
    if (outcome === "fail" || outcome === "error") this.#missed++;
  }

  /** Makes room for other output. */
  clear(): void {
    if (this.#stream.isTTY) this.#stream.write(CLEAR_LINE);
  }

  /** Removes the line for good. */
  stop(): void {
    clearInterval(this.#timer);
    this.clear();
  }

  #show(): void {
    const elapsed = performance.now() - this.#started;
    if (this.#planned === 0 || elapsed < this.#due) return;
    const spent = [...this.#bought.values()].reduce((sum, cost) => sum + cost, 0);
    const line = `${whole(this.#done)}/${whole(this.#planned)} trials · ${whole(this.#missed)} failed · ${usd(spent)} spent · ${duration(elapsed)}`;
    this.#stream.write(this.#stream.isTTY ? `${CLEAR_LINE}${line.slice(0, this.#stream.columns - 1)}\r` : `${line}\n`);
    this.#due = this.#stream.isTTY ? 0 : elapsed + EVERY_MS.log;
  }
}

function isTrial(test: TestCase): boolean {
  const meta = test.meta().agentprismEvals;
  return Boolean(meta?.planned ?? meta?.agentTrial);
}
