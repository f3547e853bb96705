// A function shares our process, so a client that reads process.env has the real key. Its calls are stopped as they leave.
import { AsyncLocalStorage } from "node:async_hooks";

/** A request that `fetch` is about to send. */
export interface Leaving {
  url: string;
  headers: string[];
}

interface Dispatcher {
  dispatch(request: { origin: unknown; path: string; headers?: object }, handler: unknown): boolean;
}

const checks = new AsyncLocalStorage<(request: Leaving) => void>();
const watched = new WeakSet<Dispatcher>();

/**
 * Runs `work`, and shows `check` each request that it makes with Node's `fetch`. One for which it throws is not sent.
 * That also holds after `work` has ended, since clients retry. Nothing else in the process is checked.
 */
export function withCheckedFetch<T>(check: (request: Leaving) => void, work: () => T): T {
  // Clients keep the `fetch` that they were built with, but it looks its dispatcher up each time. This loads that.
  new Headers();
  const names = Object.getOwnPropertySymbols(globalThis).filter((name) =>
    /undici\.globalDispatcher/.test(String(name)),
  );
  for (const name of names) watch(Reflect.get(globalThis, name));
  return checks.run(check, work);
}

function watch(dispatcher: Dispatcher): void {
  if (watched.has(dispatcher)) return;
  watched.add(dispatcher);
  const send = dispatcher.dispatch.bind(dispatcher);
  dispatcher.dispatch = (request, handler) => {
    const { origin, path, headers } = request;
    checks.getStore()?.({ url: `${origin}${path}`, headers: Object.values(headers ?? {}).map(String) });
    return send(request, handler);
  };
}
