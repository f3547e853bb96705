import type { JsonSchema } from "../data/json.js";
import type { Usage } from "../model/runner.js";
import type { WorldChange } from "./world.js";

/** One use of a tool. `args` is absent where the backend does not give them. */
export interface ToolCall {
  name: string;
  args?: unknown;
}

/** What an agent did in one run. What is absent was not reported, which is not the same as zero or empty. */
export interface Observed<World = unknown> {
  toolCalls: ToolCall[];
  finalText?: string;
  /** All of the run's tokens. */
  tokens?: number;
  /** Its tokens by kind and its reported cost, where it gave either. A cost of 0 is none. */
  usage?: Usage;
  model?: string;
  latencyMs?: number;
  error?: string;
  transcript?: unknown;
  /** A conversation is written out, a paragraph for each turn. */
  instruction?: string;
  world?: World;
  /** What the world held before the run and after it, as the report shows it. */
  worldChange?: WorldChange;
}

/** Whether one expectation held. `unscored`: the run did not give what it takes to tell. */
export interface ExpectationResult {
  name: string;
  outcome: "pass" | "fail" | "unscored";
  /** What the agent did, in one line. */
  detail: string;
}

/** What expectations may use besides the run. */
export interface ExpectationContext {
  /** Asks the judge, for `judgedBy`. Resolves to a value of `schema`. */
  ask?: (request: { prompt: string; schema: JsonSchema }) => Promise<unknown>;
  /** Hides secrets in what is quoted of the run. It comes before a cut, after which a secret is not recognised. */
  redact?: (text: string) => string;
}

/** An expectation's result, before it is named. */
export type UnnamedResult = Omit<ExpectationResult, "name">;

/** An expectation made by `expectation.*`. */
export interface BuiltExpectation {
  name: string;
  /** Whether checking it calls `ask`. */
  needsJudge?: boolean;
  check(observed: Observed, context: ExpectationContext): UnnamedResult | Promise<UnnamedResult>;
}

type Held = boolean | { pass: boolean; detail?: string };

/** Something that a run should do: built by `expectation.*`, or a function, which is reported under its own name. */
export type Expectation<World = unknown> =
  BuiltExpectation | ((observed: Observed<World> & { world: World }) => Held | Promise<Held>);

/** A finding that passes or fails. */
export function finding(holds: boolean, detail: string): UnnamedResult {
  return { outcome: holds ? "pass" : "fail", detail };
}
