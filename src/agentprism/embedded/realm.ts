import { setImmediate } from "node:timers";
import { createContext, runInContext } from "node:vm";
import { guardSource, withoutGuards } from "./guarded-source.js";
import { claimRejections } from "./stray-rejections.js";

const FILENAME = "workflow-script";
const MAX_FRAMES = 64;

const PRELUDE = `"use strict"; (withoutGuards) => {
  const refuse = (what) => () => {
    throw new Error(what + " would differ on every run. Pass the value in through args.");
  };
  Math.random = refuse("Math.random()");
  Date.now = refuse("Date.now()");
  Date = Date.prototype.constructor = new Proxy(Date, {
    apply: refuse("Date()"),
    construct: (date, args, target) => args.length ? Reflect.construct(date, args, target) : refuse("new Date()")(),
  });
  const { toString } = Function.prototype;
  Function.prototype.toString = function () { return withoutGuards(toString.call(this)); };
  return Promise;
}`;

/** What a realm reports to. */
interface RealmHost {
  /** Called on entering any function or loop body of the script. It throws to stop the script. */
  guard(): void;
  onUnhandledRejection(reason: unknown): void;
  /** Resolves when the run is over. */
  ended: Promise<unknown>;
}

/** One script in a fresh `vm` context. It keeps scripts apart; it is no sandbox. */
interface Realm {
  /** Runs the script. `operations` are the globals that return promises. */
  run(values: object, operations: Record<string, (...args: never[]) => Promise<unknown>>): Promise<unknown>;
  /** AgentPrism's `path` of the call that the script is making now. */
  callPath(): string | undefined;
}

/** Prepares a script's body to be run. */
export function createRealm(body: string, host: RealmHost): Realm {
  const source = guardSource(body);
  const context = createContext();
  const RealmPromise: PromiseConstructor = runInContext(PRELUDE, context)(withoutGuards);
  const release = claimRejections(RealmPromise, host.onUnhandledRejection);
  // Once the run is over nothing wakes the script, so by the next turn it has made its last rejection.
  let isOver = false;
  host.ended.then(() => {
    isOver = true;
    setImmediate(release);
  });
  return {
    run(values, operations) {
      Object.assign(context, values);
      for (const [name, operation] of Object.entries(operations)) {
        // The script sees only its own realm's promises, so a rejection that it drops is known to be its own.
        context[name] = (...args: never[]): Promise<unknown> => {
          const outcome = operation(...args);
          return new RealmPromise((resolve, reject) =>
            outcome.then(
              (value) => isOver || resolve(value),
              (error) => isOver || reject(error),
            ),
          );
        };
      }
      return runInContext(source.code, context, { filename: FILENAME })(host.guard);
    },
    callPath() {
      const frames = stackFrames();
      const inScript = (frame: NodeJS.CallSite): boolean => frame.getFileName() === FILENAME && !frame.isAsync();
      const start = frames.findIndex(inScript);
      const end = frames.findIndex((frame, at) => at > start && !inScript(frame));
      if (start < 0 || (end < 0 && frames.length === MAX_FRAMES)) return undefined;
      const run = frames.slice(start, end < 0 ? undefined : end);
      return run.map((frame) => source.locate(frame.getPosition())).join("<");
    },
  };
}

function stackFrames(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_error, frames) => frames;
  Error.stackTraceLimit = MAX_FRAMES;
  try {
    return new Error().stack as unknown as NodeJS.CallSite[];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
