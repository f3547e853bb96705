import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import pLimit from "p-limit";

const ROOT = "AGENTPRISM_PERSISTENCE_ROOT";
const oneAtATime = pLimit(1);

/**
 * Starts a run against a throwaway store. Even without journaling, AgentPrism's `runDynamicWorkflow` makes folders
 * in its store and rewrites the interrupted runs there, and only the environment can point it elsewhere.
 */
export async function withScratchStore<T>(start: () => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "agentprism-evals-store-"));
  try {
    return await startWithRoot(scratch, start);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Starts a run against the user's own store, at a moment when no scratch store stands in for it. */
export function withUserStore<T>(start: () => Promise<T>): Promise<T> {
  return startWithRoot(undefined, start);
}

/** AgentPrism has read the variable by the next turn of the event loop, so runs overlap from then on. */
async function startWithRoot<T>(root: string | undefined, start: () => Promise<T>): Promise<T> {
  const { running } = await oneAtATime(async () => {
    const own = process.env[ROOT];
    if (root) process.env[ROOT] = root;
    try {
      const running = start();
      await Promise.race([running, nextTurn()]);
      return { running };
    } finally {
      if (own === undefined) delete process.env[ROOT];
      else process.env[ROOT] = own;
    }
  });
  return running;
}
