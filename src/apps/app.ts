import * as z from "zod";

/** What points an app's model clients at the proxy. */
export interface AppContext {
  /** The environment, with the providers' addresses set to the proxy's and a placeholder for each of their keys. */
  env: Record<string, string>;
  /** Sends model calls to the proxy, and any other request where it is addressed. */
  fetch: typeof fetch;
  /** Aborts when the run is stopped. */
  signal: AbortSignal;
}

/** A command that reads its arguments as JSON on standard input and writes its result as JSON, or a function. */
// biome-ignore lint/suspicious/noExplicitAny: the arguments come from a baseline, and only the app knows their type.
export type App = { command: string[] } | ((args: any, context: AppContext) => unknown);

/** An app, with where it runs and how long one run may take. */
export interface AppSetting {
  app: App;
  cwd: string;
  /** 0 is no limit. */
  timeoutMs: number;
  /** Set for the function of an agent eval, which may also call its provider by itself. */
  mayCallDirectly?: boolean;
}

/** The shape of the option `app`. */
export const appShape: z.ZodType = z.union(
  [z.function(), z.strictObject({ command: z.array(z.string()).min(1) })],
  'expected a function, or a command such as { command: ["node", "app.js"] }',
);

/** What every command that leads to a run of an app says first. */
export const TOOLS_RUN =
  "The app's own tools really run, each time that it does: point it at test accounts and test data.";
