import type { AgentTrial } from "../agents/agent-report.js";
import type { RunSettings } from "../study/context.js";
import type { Entry, SuiteHeader } from "../study/log/log.js";

/** What our tests keep in their `meta`. What is declared up front survives skips, time-outs and merges of shards. */
interface EvalMeta {
  /** Declared on the first test of a `describeSubstitution`. */
  header?: SuiteHeader;
  /** Declared on the test of a verdict as `open`, and changed when the test has its study's entries. */
  verdict?: "open" | "ended" | "refused";
  entries?: Entry[];
  /** Declared on a trial of a `describeAgent` as `skipped`, and replaced when it ends. */
  agentTrial?: AgentTrial;
  /** Beside `agentTrial`: whether a trial that does not pass fails the run. */
  gated?: boolean;
  /** Beside `agentTrial`: its suite's budget. */
  budget?: SuiteHeader["budget"];
  /** Beside an `agentTrial` that was skipped: why the budget had no room for it. */
  unbought?: string;
  /** On a shard's file: every eval file of the whole run. */
  allFiles?: string[];
}

declare module "vitest" {
  interface TaskMeta {
    agentprismEvals?: EvalMeta;
  }
  interface ProvidedContext {
    agentprismEvals?: RunSettings;
  }
}

/** In force where the user's Vitest config sets none. A coding agent can work for many minutes. */
export const DEFAULTS = { concurrency: 8, timeout: 20 * 60_000 };

/** A test's failure that the report states too, so that it is not listed twice. */
export class EvalFailure extends Error {
  override readonly name = "EvalFailure";
}
