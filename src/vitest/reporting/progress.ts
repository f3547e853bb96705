import type { TestCase, TestModule } from "vitest/node";
import { type Ledger, SHARED_ACCOUNT } from "../../model/money/ledger.js";
import { count, duration, usd, whole } from "../../report/figures.js";
import { plainLine } from "../../report/plain-text.js";
import { dotted } from "../../report/wording.js";

const EVERY_MS = { terminal: 200, log: 10_000 };
/** In a log, a short run that only replays stored answers leaves no line. */
const FIRST_AFTER_MS = { working: 1000, replaying: 30_000 };
const MOST_NAMED = 3;
const CLEAR_LINE = "\r\u001b[K";

/** A line on how far a run is: rewritten in place on a terminal, and printed now and then in a log. */
export class ProgressLine {
  readonly #stream = process.stderr;
  readonly #started = performance.now();
  readonly #ledger: Ledger;
  readonly #budget: number;
  /** The names of the verdicts that are still open, by test. */
  readonly #open = new Map<string, string>();
  readonly #timer: NodeJS.Timeout;
  /** The budgets of the suites that have their own, in USD. */
  #ownBudgets = 0;
  #hasShared = false;
  #planned = 0;
  #done = 0;
  #due = FIRST_AFTER_MS.working;

  /** `budget` is that of the suites which have none of their own, in USD. */
  constructor(ledger: Ledger, budget: number) {
    this.#ledger = ledger;
    this.#budget = budget;
    this.#timer = setInterval(() => this.#show(), EVERY_MS.terminal).unref();
  }

  /** Counts a file's verdicts and agent trials in. */
  expect(module: TestModule): void {
    for (const test of module.children.allTests()) {
      const { header, verdict, agentTrial } = test.meta().agentprismEvals ?? {};
      if (header?.budget?.shared) this.#hasShared = true;
      else this.#ownBudgets += header?.budget?.usd ?? 0;
      if (test.options.mode !== "run") continue;
      if (verdict) this.#open.set(test.id, test.name.replace(/^verdict: /, ""));
      if (agentTrial) this.#planned++;
    }
  }

  /** Counts a test as done. */
  finish(test: TestCase): void {
    this.#open.delete(test.id);
    if (test.meta().agentprismEvals?.agentTrial && test.options.mode === "run") this.#done++;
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
    if (elapsed < this.#due) return;
    const { spent, held } = this.#ledger.account(SHARED_ACCOUNT).totals();
    const [shared, own] = [spent.usd, this.#ledger.spent() - spent.usd];
    const isWorking =
      shared + own + spent.calls + held.usd + held.calls > 0 || (this.#done > 0 && this.#done < this.#planned);
    if (!this.#stream.isTTY && !isWorking && elapsed < FIRST_AFTER_MS.replaying) return;
    const open = [...this.#open.values()];
    const line = plainLine(
      dotted([
        duration(elapsed),
        (shared > 0 || this.#hasShared || this.#ownBudgets === 0) && `${usd(shared)} of ${usd(this.#budget)} spent`,
        (own > 0 || this.#ownBudgets > 0) &&
          `${usd(own)}${own <= this.#ownBudgets ? ` of ${usd(this.#ownBudgets)}` : ""} spent from suites' own budgets`,
        this.#done < this.#planned && `${whole(this.#done)}/${whole(this.#planned)} agent trials`,
        open.length > 0 &&
          `${count(open.length, "verdict")} open: ${open.slice(0, MOST_NAMED).join("; ")}${open.length > MOST_NAMED ? "; …" : ""}`,
      ]),
    );
    this.#stream.write(this.#stream.isTTY ? `${CLEAR_LINE}${line.slice(0, this.#stream.columns - 1)}\r` : `${line}\n`);
    this.#due = this.#stream.isTTY ? 0 : elapsed + EVERY_MS.log;
  }
}
