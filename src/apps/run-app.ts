import { errorCode, errorMessage, isAnswerFault } from "../data/errors.js";
import type { Json } from "../data/json.js";
import { untilAborted } from "../model/calls/observe-call.js";
import { redactor } from "../secrets/secrets.js";
import type { AppSetting } from "./app.js";
import { type Leaving, withCheckedFetch } from "./direct-calls.js";
import { type AppAnswerer, ModelCalls } from "./model-calls.js";
import { ADDRESS_VARIABLES, openProxy } from "./proxy.js";
import { runCommand } from "./run-command.js";

/** How a run of an app ended. A `fault` is the app's doing or a model's, and an `error` says nothing about either. */
export interface AppRun extends Pick<ModelCalls, "data" | "volatile"> {
  result?: Json;
  failure?: { outcome: "fault" | "error"; code: string; message: string };
}

/** What to say when a call that was expected did not reach the proxy. */
export const NOT_REDIRECTED =
  `The app was given the proxy's address in ${Object.values(ADDRESS_VARIABLES).flat().join(", ")}. ` +
  "Check that its clients read one of these, and set no address of their own. A function must hand them its env or its fetch.";

/** Runs an app once, behind a proxy of its own. It never rejects. */
export async function runApp(
  { app, cwd, timeoutMs, mayCallDirectly }: AppSetting,
  { args, answerer, signal: outer }: { args: Json | undefined; answerer: AppAnswerer; signal?: AbortSignal },
): Promise<AppRun> {
  const stop = new AbortController();
  const pending = new Set<Promise<unknown>>();
  let failure: AppRun["failure"];
  const fail = (outcome: "fault" | "error", code: string, message: string): void => {
    failure ??= { outcome, code, message: redactor()(message) };
  };
  const halt = (reason: unknown): void => {
    // An app that is waiting for a model does not hang.
    if (pending.size > 0) fail("error", "WORKFLOW_ABORTED", errorMessage(reason));
    stop.abort(reason);
  };
  const onAbort = (): void => halt(outer?.reason);
  const timer =
    timeoutMs > 0 ? setTimeout(halt, timeoutMs, new Error(`it did not end in ${timeoutMs} ms.`)) : undefined;
  outer?.addEventListener("abort", onAbort);

  const calls = new ModelCalls(answerer, args, stop.signal);
  const proxy = await openProxy((incoming) => {
    const handling = calls.handle(incoming);
    // An app may swallow a provider's error, and its result then says nothing.
    const noted = handling.catch((error) => {
      const code = errorCode(error);
      if (code && !isAnswerFault(code)) fail("error", code, errorMessage(error));
    });
    pending.add(noted);
    return handling.finally(() => pending.delete(noted));
  });
  const context = { env: proxy.env, fetch: proxy.fetch, signal: stop.signal };
  const refuseMiss = (request: Leaving): void => {
    if (mayCallDirectly || !proxy.isMissedBy(request)) return;
    const { host, pathname } = new URL(request.url);
    const error = new Error(`A call to ${host}${pathname} went past the proxy, and was not sent. ${NOT_REDIRECTED}`);
    fail("error", "APP_NOT_REDIRECTED", error.message);
    if (pending.size === 0) stop.abort(error);
    throw error;
  };
  let result: Json | undefined;
  try {
    outer?.throwIfAborted();
    const given = await (typeof app === "function"
      ? untilAborted(stop.signal, () => withCheckedFetch(refuseMiss, () => app(structuredClone(args), context)))
      : runCommand(app.command, args, { ...context, cwd }));
    result = JSON.parse(JSON.stringify(given) ?? "null");
  } catch (error) {
    if (errorCode(error) === "APP_NOT_FOUND") fail("error", "APP_NOT_FOUND", errorMessage(error));
    fail("fault", "APP_FAILED", `the app failed: ${errorMessage(error)}`);
  }
  // An answer that is being paid for is not thrown away.
  while (pending.size > 0) await Promise.all(pending);
  clearTimeout(timer);
  outer?.removeEventListener("abort", onAbort);
  proxy.close();
  return { result: failure ? undefined : result, failure, data: calls.data, volatile: calls.volatile };
}
