import type { Harness, HarnessContext } from "vitest-evals/harness";
import { z } from "zod";
import type { Observed, ToolCall } from "../../agents/observed.js";
import { errorMessage } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import { checkOptions } from "../../data/shape.js";
import { untilAborted } from "../../model/observe-call.js";
import { afterEachUse, dryRunGuard } from "../hooks.js";
import { secretKeeper } from "../secret-keeper.js";
import { credentialsUsed, OBSERVED, runOf } from "./agent-run.js";

export { worldOf } from "./agent-run.js";

/** What an agent reports of one run. What is absent was not reported, which is not the same as zero or empty. */
export interface RunArtifacts {
  toolCalls?: ToolCall[];
  finalText?: string;
  tokens?: number;
  transcript?: unknown;
  error?: string;
}

/** An instruction, with the `setup` from which a `worldHarness` builds its world. */
export type AgentInput<Setup = unknown> = string | { instruction: string; setup?: Setup };

/** A harness around an agent. Its output is the final text. */
export type AgentHarness<Setup = unknown> = Harness<AgentInput<Setup>, string | undefined> & {
  /** `describeAgent` gives a case's `setup` only to a harness that says this. */
  takesSetup?: boolean;
};

type Awaitable<T> = T | Promise<T>;

/** Options of `worldHarness`. */
export interface WorldOptions<World, Setup> {
  /** Builds a fresh world from a case's `setup`, for every trial. */
  setup(setup: Setup): Awaitable<World>;
  run(instruction: string, world: World, context: { signal?: AbortSignal }): Awaitable<RunArtifacts>;
  /** Called when the test ends, after its scorers. */
  teardown?(world: World): unknown;
}

const ARTIFACTS = z.strictObject({
  toolCalls: z.array(z.object({ name: z.string() })).nullish(),
  finalText: z.string().nullish(),
  tokens: z.number().nonnegative().nullish(),
  transcript: z.unknown().optional(),
  error: z.unknown().optional(),
});

/** A vitest-evals harness around one function from an instruction to what the agent did. */
export function agentHarness(
  run: (instruction: string, context: { signal?: AbortSignal }) => Awaitable<RunArtifacts>,
): AgentHarness {
  if (typeof run !== "function")
    throw new Error("agentHarness takes a function: (instruction) => ({ finalText, toolCalls }).");
  return harnessOf("agent", (input, { signal }) =>
    observe(input, undefined, signal, (instruction) => run(instruction, { signal })),
  );
}

/** Like `agentHarness`, for an agent that changes a world. Scorers get the world before it is torn down. */
export function worldHarness<World, Setup = unknown>(options: WorldOptions<World, Setup>): AgentHarness<Setup> {
  checkOptions(
    "worldHarness",
    z.strictObject({ setup: z.function(), run: z.function(), teardown: z.function().optional() }),
    options,
  );
  const open = new Set<{ world: Promise<World>; signal?: AbortSignal }>();
  if (options.teardown) {
    afterEachUse(async (ended) => {
      const due = [...open].filter(({ signal = ended }) => signal === ended);
      for (const one of due) open.delete(one);
      await Promise.all(
        due.map(({ world }) =>
          world.then(
            (built) => options.teardown?.(built),
            () => {},
          ),
        ),
      );
    });
  }
  return harnessOf("world", async (input, { signal }) => {
    // Trials share their case, so each gets a copy of the plain data in it.
    const building = (async () =>
      options.setup(copyOf(typeof input === "string" ? undefined : input.setup) as Setup))();
    if (options.teardown) open.add({ world: building, signal });
    const world = await building;
    return observe(input, world, signal, (instruction) => options.run(instruction, world, { signal }));
  });
}

function harnessOf<Setup>(
  name: string,
  run: (input: AgentInput<Setup>, context: Partial<HarnessContext>) => Promise<Observed>,
): AgentHarness<Setup> {
  const guard = dryRunGuard();
  const handOver = secretKeeper();
  return {
    name,
    takesSetup: true,
    async run(input, context) {
      guard(context?.signal);
      const observed = await run(input, context ?? {});
      const handed = handOver(runOf(observed), credentialsUsed(observed), context?.signal);
      return { ...handed, artifacts: { ...handed.artifacts, [OBSERVED]: observed } };
    },
  };
}

async function observe(
  input: AgentInput,
  world: unknown,
  signal: AbortSignal | undefined,
  run: (instruction: string) => Awaitable<RunArtifacts>,
): Promise<Observed> {
  const instruction = typeof input === "string" ? input : input.instruction;
  const started = performance.now();
  const artifacts = await untilAborted(signal, async () => {
    const reported = await run(instruction);
    checkOptions("The agent must return { toolCalls?, finalText?, tokens?, transcript?, error? }", ARTIFACTS, reported);
    return reported;
  }).catch((thrown): RunArtifacts => ({ error: errorMessage(thrown) }));
  const { toolCalls, finalText, tokens, transcript, error } = artifacts;
  return {
    instruction,
    world,
    transcript,
    latencyMs: performance.now() - started,
    toolCalls: toolCalls ?? [],
    finalText: finalText ?? undefined,
    tokens: tokens ?? undefined,
    error: error === undefined || error === null ? undefined : errorMessage(error) || "an error with no message",
  };
}

function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, copyOf(item)]));
  if (value instanceof Set) return new Set([...value].map(copyOf));
  if (value instanceof Date) return new Date(value);
  const isPlain = isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)])) : value;
}
