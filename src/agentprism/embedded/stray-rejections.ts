import { isRecord } from "../../data/json.js";
import { patchProcess } from "../../data/process-patch.js";

type Emit = (this: unknown, event: string | symbol, ...args: unknown[]) => boolean;

const OWNER = Symbol.for("agentprism-evals.onUnhandledRejection");

/**
 * Sends the unhandled rejections of one realm's promises to `listener`, and to no listener of the process, until the
 * returned function is called.
 */
export function claimRejections(realmPromise: PromiseConstructor, listener: (reason: unknown) => void): () => void {
  Object.defineProperty(realmPromise.prototype, OWNER, { value: listener });
  return patchProcess("rejections", filterEmit);
}

/**
 * A listener cannot keep an event from other listeners, so `emit` is wrapped. It is an accessor because signal-exit,
 * which atomic writes use, assigns `process.emit` and would otherwise drop the wrapper in mid-run.
 */
function filterEmit(): () => void {
  const unfiltered = new WeakMap<Emit, Emit>();
  let filter: Emit;
  const set = (assigned: Emit): void => {
    const emit = unfiltered.get(assigned) ?? assigned;
    filter = filtered(emit);
    unfiltered.set(filter, emit);
  };
  set(process.emit as Emit);
  Object.defineProperty(process, "emit", { configurable: true, get: () => filter, set });
  return () => {
    Reflect.deleteProperty(process, "emit");
    if (process.emit !== unfiltered.get(filter)) Object.assign(process, { emit: unfiltered.get(filter) });
  };
}

function filtered(emit: Emit): Emit {
  return function (event, ...args) {
    const [first, second] = args;
    const promise = event === "unhandledRejection" ? second : event === "rejectionHandled" && first;
    const listener: unknown = isRecord(promise) && Reflect.get(promise, OWNER);
    if (typeof listener !== "function") return emit.call(this, event, ...args);
    if (event === "unhandledRejection") listener(first);
    return true;
  };
}
