import { isRecord } from "../../data/json.js";

type Emit = (this: unknown, event: string | symbol, ...args: unknown[]) => boolean;

const OWNER = Symbol.for("agentprism-evals.onUnhandledRejection");
const filters = new WeakSet<Emit>();

/** Sends the unhandled rejections of one realm's promises to `listener`, and to no listener of the process. */
export function claimRejections(realmPromise: PromiseConstructor, listener: (reason: unknown) => void): void {
  Object.defineProperty(realmPromise.prototype, OWNER, { value: listener });
  if (filters.has(process.emit as Emit)) return;
  // A listener cannot keep an event from other listeners, so `emit` is wrapped. It is an accessor because
  // signal-exit, which atomic writes use, assigns `process.emit` and would otherwise drop the wrapper in mid-run.
  let emit = filtered(process.emit as Emit);
  Object.defineProperty(process, "emit", {
    configurable: true,
    get: () => emit,
    set: (replacement: Emit) => {
      emit = filtered(replacement);
    },
  });
}

function filtered(emit: Emit): Emit {
  if (filters.has(emit)) return emit;
  const filter: Emit = function (event, ...args) {
    const [first, second] = args;
    const promise = event === "unhandledRejection" ? second : event === "rejectionHandled" && first;
    const listener: unknown = isRecord(promise) && Reflect.get(promise, OWNER);
    if (typeof listener !== "function") return emit.call(this, event, ...args);
    if (event === "unhandledRejection") listener(first);
    return true;
  };
  filters.add(filter);
  return filter;
}
