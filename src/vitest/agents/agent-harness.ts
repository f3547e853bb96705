import type { Harness, HarnessContext, HarnessRun, TranscriptEvent } from "vitest-evals/harness";
import { toJsonValue } from "vitest-evals/harness";
import { z } from "zod";
import type { Observed, ToolCall } from "../../agents/observed.js";
import { errorMessage } from "../../data/errors.js";
import { isRecord, type JsonObject } from "../../data/json.js";
import { untilAborted } from "../../model/observe-call.js";
import { credentialsIn } from "../../secrets/credentials.js";
import { checkOptions } from "../../study/options.js";
import { afterEachUse, dryRunGuard } from "../hooks.js";
import { secretKeeper } from "../secret-keeper.js";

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
export type AgentHarness<Setup = unknown> = Harness<AgentInput<Setup>, string | undefined>;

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

const observations = new WeakMap<object, Observed>();
const ours = new WeakSet<object>();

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

/** The world of a run of a `worldHarness`, for a scorer of your own. */
export function worldOf<World>(run: HarnessRun): World {
  const observed = observedBehind(run);
  if (observed?.world === undefined) throw new Error("This run has no world. Give worldOf a run of a worldHarness.");
  return observed.world as World;
}

/** What an agent behind one of these harnesses did. */
export function observedBehind(run: HarnessRun): Observed | undefined {
  return observations.get(run.session);
}

/** What an agent gave its tools under the name of a credential. */
export function credentialsUsed({ toolCalls }: Observed): string[] {
  return credentialsIn(toolCalls.map(({ args }) => toJsonValue(args)));
}

/** Whether a harness is one of these, and so takes a case's `setup`. */
export function takesSetup(harness: object): boolean {
  return ours.has(harness);
}

function harnessOf<Setup>(
  name: string,
  run: (input: AgentInput<Setup>, context: Partial<HarnessContext>) => Promise<Observed>,
): AgentHarness<Setup> {
  const guard = dryRunGuard();
  const handOver = secretKeeper();
  const harness: AgentHarness<Setup> = {
    name,
    async run(input, context) {
      guard(context?.signal);
      const observed = await run(input, context ?? {});
      const handed = handOver(runOf(observed), credentialsUsed(observed), context?.signal);
      observations.set(handed.session, observed);
      return handed;
    },
  };
  ours.add(harness);
  return harness;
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

function runOf(observed: Observed): HarnessRun<string | undefined> {
  const { instruction, toolCalls, finalText, tokens, latencyMs, transcript, error } = observed;
  const events: TranscriptEvent[] = [
    { type: "message", role: "user", content: instruction },
    ...toolCalls.map(
      ({ name, args }, at): TranscriptEvent => ({
        type: "tool_call",
        id: `${at}`,
        name,
        arguments: isRecord(args) ? (toJsonValue(args) as JsonObject) : undefined,
      }),
    ),
    ...(finalText === undefined ? [] : [{ type: "message" as const, role: "assistant" as const, content: finalText }]),
  ];
  return {
    output: finalText,
    session: { events },
    usage: { totalTokens: tokens, toolCalls: toolCalls.length },
    timings: { totalMs: latencyMs },
    errors: error === undefined ? [] : [{ message: error }],
    artifacts: { transcript: toJsonValue(transcript) ?? null },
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
