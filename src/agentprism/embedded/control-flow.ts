import { errorCode } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import { isWorkflowError } from "../../model/calls/runner-failure.js";

type Stage = (previous: unknown, item: unknown, index: number) => unknown;

/** The script's `parallel()`. */
export async function parallel<T>(thunks: (() => T | Promise<T>)[]): Promise<(T | null)[]> {
  if (!Array.isArray(thunks) || !thunks.every(isFunction)) {
    throw new TypeError("parallel() takes a list of functions. Write () => agent(…), not agent(…).");
  }
  return Promise.all(Array.from(thunks, orNull));
}

/** The script's `pipeline()`. */
export async function pipeline(items: unknown[], ...stages: Stage[]): Promise<unknown[]> {
  if (!Array.isArray(items) || !stages.every(isFunction)) {
    throw new TypeError("pipeline() takes a list of items, then one function for each stage.");
  }
  const advance = async (item: unknown, index: number): Promise<unknown> => {
    let value = item;
    for (const stage of stages) value = await stage(value, item, index);
    return value;
  };
  return Promise.all(Array.from(items, (item, index) => orNull(() => advance(item, index))));
}

/** The script's `loopUntilDry()`. */
export async function loopUntilDry(options: {
  round(index: number): unknown;
  key?(item: unknown): unknown;
  consecutiveEmpty?: number;
  maxRounds?: number;
}): Promise<unknown[]> {
  if (!isFunction(options?.round)) throw new TypeError("loopUntilDry() takes { round }, a function.");
  const { round, key = JSON.stringify, consecutiveEmpty = 2, maxRounds = 50 } = options;
  const seen = new Set<unknown>();
  const collected: unknown[] = [];
  for (let index = 0, empty = 0; index < maxRounds && empty < Math.max(1, consecutiveEmpty); index++) {
    let items: unknown;
    try {
      items = await round(index);
    } catch (error) {
      if (errorCode(error) === "AGENT_LIMIT_EXCEEDED") break;
      throw error;
    }
    const fresh = Array.isArray(items) ? items.filter((item) => item != null && !seen.has(key(item))) : [];
    for (const item of fresh) {
      seen.add(key(item));
      collected.push(item);
    }
    empty = fresh.length > 0 ? 0 : empty + 1;
  }
  return collected;
}

/** The script's `retry()`. */
export async function retry(
  thunk: (attempt: number) => unknown,
  { attempts = 3, until }: { attempts?: number; until?(result: unknown): unknown } = {},
): Promise<unknown> {
  for (let attempt = 0; ; attempt++) {
    const result = await thunk(attempt);
    if (!until || until(result) || !(attempt + 1 < attempts)) return result;
  }
}

/** The script's `gate()`. */
export async function gate(
  thunk: (feedback: unknown, attempt: number) => unknown,
  validator: (value: unknown) => unknown,
  { attempts = 3 }: { attempts?: number } = {},
): Promise<{ ok: boolean; value: unknown; verdict: unknown; attempts: number }> {
  let feedback: unknown;
  for (let attempt = 0; ; attempt++) {
    const value = await thunk(feedback, attempt);
    const verdict = (await validator(value)) ?? null;
    const ok = isRecord(verdict) ? Boolean(verdict.ok) : verdict === true;
    if (ok || !(attempt + 1 < attempts)) return { ok, value, verdict, attempts: attempt + 1 };
    feedback = isRecord(verdict) ? verdict.feedback : undefined;
  }
}

function isFunction(value: unknown): boolean {
  return typeof value === "function";
}

async function orNull<T>(thunk: () => T | Promise<T>): Promise<T | null> {
  try {
    return await thunk();
  } catch (error) {
    if (isWorkflowError(error) && !error.recoverable) throw error;
    return null;
  }
}
