import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import type { RunSettings } from "../../study/context.js";
import type { Schedule } from "../../study/trials/work.js";

/** Runs trials within the run's concurrency and time-out, until `signal` stops them. */
export function scheduler({ concurrency, timeout }: RunSettings, signal?: AbortSignal): Schedule {
  const limit = pLimit(concurrency || Number.POSITIVE_INFINITY);
  return (trial) =>
    limit(async () => {
      // Stored answers come without a wait, and would otherwise keep timers and a cancellation from being heard.
      await setImmediate();
      signal?.throwIfAborted();
      const deadline = new AbortController();
      const stop = (): void => deadline.abort(signal?.reason);
      // Without the time that it waited, a call would be cut off in flight and paid for nothing.
      let owed = 0;
      const expire = (): void => {
        if (owed < 1) deadline.abort(new Error(`The trial timed out after ${timeout} ms. Raise testTimeout.`));
        else timer = setTimeout(expire, owed);
        owed = 0;
      };
      let timer = timeout > 0 ? setTimeout(expire, timeout) : undefined;
      signal?.addEventListener("abort", stop);
      try {
        const onWaited = (ms: number): void => {
          owed += ms;
        };
        return await trial({ signal: deadline.signal, onWaited });
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", stop);
      }
    });
}
