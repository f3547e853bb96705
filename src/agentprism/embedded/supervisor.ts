import { performance } from "node:perf_hooks";
import { setImmediate } from "node:timers";
import { WorkflowError } from "../../data/errors.js";

const STEPS_PER_CLOCK_READING = 128;

/** How a run ended. */
export type Ending = { result: unknown } | { error: WorkflowError };

/** Ends a run exactly once: when its script does, when told to, or when the script can never finish. */
export class Supervisor {
  readonly ended: Promise<Ending>;
  #resolve!: (ending: Ending) => void;
  #ending: Ending | undefined;
  #returned: Ending | undefined;
  readonly #interrupts = new Set<() => void>();
  readonly #busyLimitMs: number;
  #busyMs = 0;
  #clock = performance.now();
  #steps = 0;
  #check: NodeJS.Immediate | undefined;

  constructor(busyLimitMs: number) {
    this.#busyLimitMs = busyLimitMs;
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  /** Watches the run's script. */
  watch(script: Promise<Ending>): void {
    script.then((ending) => {
      this.#returned = ending;
      this.#checkSoon();
    });
    this.#checkSoon();
  }

  /** Ends the run now, and interrupts its open calls. */
  end(ending: Ending): void {
    if (this.#ending) return;
    this.#ending = ending;
    for (const interrupt of this.#interrupts) interrupt();
    this.#resolve(ending);
  }

  /** Counts a call as open until the returned function is called. `interrupt` is called if the run ends first. */
  open(interrupt: () => void): () => void {
    this.#assertRunning();
    this.#interrupts.add(interrupt);
    return () => {
      this.#interrupts.delete(interrupt);
      this.#busyMs = 0;
      this.#clock = performance.now();
      if (this.#interrupts.size === 0) this.#checkSoon();
    };
  }

  /** One step of the script. Once the run is over every step throws, so no `catch` can keep a loop going. */
  readonly guard = (): void => {
    if (++this.#steps % STEPS_PER_CLOCK_READING === 0) this.#readClock();
    this.#assertRunning();
  };

  #assertRunning(): void {
    if (this.#ending) throw new WorkflowError("The run has ended.", "WORKFLOW_ABORTED");
  }

  #readClock(): void {
    const now = performance.now();
    // One long gap is another run's work, or a machine asleep, so it cannot use up the limit alone.
    this.#busyMs += Math.min(now - this.#clock, this.#busyLimitMs / 4);
    this.#clock = now;
    if (this.#busyMs < this.#busyLimitMs) return;
    this.#fail(
      `The script ran for ${this.#busyLimitMs} ms without finishing a call. Look for an endless loop, or raise exec.scriptTimeoutMs.`,
    );
  }

  /** Waits for the next turn of the event loop: by then the script is idle, and its dropped rejections are known. */
  #checkSoon(): void {
    this.#check ??= setImmediate(() => {
      this.#check = undefined;
      if (this.#returned) this.end(this.#returned);
      else if (this.#interrupts.size === 0) {
        this.#fail("The script never settles: it awaits a promise that nothing will resolve, and no call is open.");
      }
    });
  }

  #fail(message: string): void {
    this.end({ error: new WorkflowError(message, "SCRIPT_ERROR") });
  }
}
