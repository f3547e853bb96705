import type { Harness, HarnessContext } from "vitest-evals/harness";
import * as z from "zod";
import { type Instruction, instructionText } from "../../agents/instruction.js";
import type { Observed } from "../../agents/observed.js";
import { type ReportedCall, type RunArtifacts, readArtifacts } from "../../agents/run-artifacts.js";
import { snapshot } from "../../agents/world.js";
import type { AppContext } from "../../apps/app.js";
import { errorMessage } from "../../data/errors.js";
import { canonicalJson, isRecord, type Json, sha256 } from "../../data/json.js";
import { checkOptions } from "../../data/shape.js";
import { untilAborted } from "../../model/calls/observe-call.js";
import { openContext } from "../../study/context.js";
import type { Buying } from "../../study/record-app.js";
import { secretKeeper } from "../harnesses/secret-keeper.js";
import { afterEachUse, dryRunGuard } from "../hooks.js";
import { runSettings } from "../run-settings.js";
import { payByHand } from "./agent-budget.js";
import { observeProxied, type ProxyTerms } from "./agent-proxy.js";
import { credentialsUsed, OBSERVED, runOf } from "./agent-run.js";

/** An instruction, with the `setup` from which a `worldHarness` builds its world. */
export type AgentInput<Setup = unknown> = Instruction | { instruction: Instruction; setup?: Setup };

/** A harness around an agent. Its output is the final text. */
export type AgentHarness<Setup = unknown> = Harness<AgentInput<Setup>, string | undefined> & {
  /** `describeAgent` gives a case's `setup` only to a harness that says this. */
  takesSetup?: boolean;
};

type AgentTask<Setup> = { instruction: Instruction; setup?: Setup };
type AgentContext = Omit<AppContext, "signal"> & { signal?: AbortSignal };

type Awaitable<T> = T | Promise<T>;
type AgentReturn = Awaitable<RunArtifacts<ReportedCall>>;

/** Options of `worldHarness`. `Given` is the type of the cases' instructions. */
export interface WorldOptions<World, Setup, Given = string> {
  /** Builds a fresh world from a case's `setup`, for every trial. */
  setup(setup: Setup): Awaitable<World>;
  run(instruction: Given, world: World, context: AgentContext): AgentReturn;
  /** Called when the test ends, after its scorers. */
  teardown?(world: World): unknown;
}

/** A vitest-evals harness around one function from an instruction to what the agent did. */
export function agentHarness<Given extends Instruction = string>(
  run: (instruction: Given, context: AgentContext) => AgentReturn,
): AgentHarness {
  if (typeof run !== "function")
    throw new Error("agentHarness takes a function: (instruction) => ({ finalText, toolCalls }).");
  return harnessOf("agent", ({ instruction }, context) =>
    observe<Given>(instruction, undefined, context.signal, (given) => run(given, context)),
  );
}

/** Like `agentHarness`, for an agent that changes a world. Scorers get the world before it is torn down. */
export function worldHarness<World, Setup = unknown, Given extends Instruction = string>(
  options: WorldOptions<World, Setup, Given>,
): AgentHarness<Setup> {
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
  return harnessOf("world", async ({ instruction, setup }, context) => {
    const { signal } = context;
    // Trials share their case, so each gets a copy of the plain data in it.
    const building = (async () => options.setup(copyOf(setup) as Setup))();
    if (options.teardown) open.add({ world: building, signal });
    const world = await building;
    const before = snapshot(world);
    const observed = await observe<Given>(instruction, world, signal, (given) => options.run(given, world, context));
    return { ...observed, worldChange: { before, after: snapshot(world) } };
  });
}

function harnessOf<Setup>(
  name: string,
  run: (input: AgentTask<Setup>, context: AgentContext) => Promise<Observed>,
): AgentHarness<Setup> {
  const guard = dryRunGuard();
  const paid = payByHand();
  const handOver = secretKeeper();
  const counts = new Map<string, number>();
  let buying: Buying | undefined;

  function byHand(instruction: Instruction, byCall: ProxyTerms["byCall"]): ProxyTerms {
    const sample = sha256(canonicalJson(instruction)).slice(0, 16);
    counts.set(sample, (counts.get(sample) ?? 0) + 1);
    buying ??= openContext({}, runSettings());
    return { buying, sample, trial: counts.get(sample) ?? 1, byCall };
  }

  return {
    name,
    takesSetup: true,
    async run(input, context: HarnessContext & { terms?: ProxyTerms }) {
      const signal = context?.signal;
      guard(signal);
      const asked = typeof input === "string" || Array.isArray(input) ? { instruction: input } : input;
      const observed = await paid(signal, (byCall) =>
        observeProxied(({ env, fetch }) => run(asked, { env, fetch, signal }), {
          ...(context?.terms ?? byHand(asked.instruction, byCall)),
          args: asked.instruction as Json,
          signal,
        }),
      );
      const handed = handOver(runOf(asked.instruction, observed), credentialsUsed(observed), signal);
      return { ...handed, artifacts: { ...handed.artifacts, [OBSERVED]: observed } };
    },
  };
}

async function observe<Given>(
  instruction: Instruction,
  world: unknown,
  signal: AbortSignal | undefined,
  run: (instruction: Given) => AgentReturn,
): Promise<Observed> {
  const started = performance.now();
  // An agent may add to the conversation that it is given, which trials share.
  const reported = await untilAborted(signal, async () => readArtifacts(await run(copyOf(instruction) as Given))).catch(
    (thrown) => readArtifacts({ error: errorMessage(thrown) }),
  );
  return { ...reported, world, latencyMs: performance.now() - started, instruction: instructionText(instruction) };
}

function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, copyOf(item)]));
  if (value instanceof Set) return new Set([...value].map(copyOf));
  if (value instanceof Date) return new Date(value);
  const isPlain = isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)])) : value;
}
