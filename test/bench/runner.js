// The simulated models, behind a runner that keeps nothing, so that the memory measured is the product's.
import { setTimeout as sleep } from "node:timers/promises";
import { answer, USAGE } from "../simulated.js";

/** `change` may give another answer than the usual one. */
export function runner({ change, delayMs, ...traits } = {}) {
  const run = async (prompt, options) => {
    if (delayMs) await sleep(delayMs);
    options.onUsage(USAGE);
    return change?.(prompt, options) ?? answer(prompt, options);
  };
  return { id: "simulated", tools: false, ...traits, run };
}
