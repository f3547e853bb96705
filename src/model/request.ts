import { toPortable } from "../data/folder.js";
import { canonicalJson, type JsonSchema, sha256 } from "../data/json.js";
import { renewed } from "../data/volatile.js";
import type { RequestOptions, RunOptions } from "./runner.js";

/** All that a model is asked. */
export interface Request {
  prompt: string;
  options: RequestOptions;
}

const REQUEST_OPTIONS = [
  "label",
  "model",
  "tier",
  "mode",
  "configOptions",
  "cwd",
  "instructions",
  "toolNames",
  "disallowedToolNames",
  "mcpServers",
  "images",
  "meta",
  "promptMeta",
  "keepSession",
  "backends",
  "schema",
  "messages",
  "tools",
  "toolChoice",
  "settings",
  "cacheMarks",
  "extra",
  "writtenFor",
  "volatile",
] as const satisfies (keyof RequestOptions)[];

const WORKTREE = /[\\/]\.agentprism[\\/]worktrees[\\/][^\\/]+/;

/** The plain data of what a runner was asked in `folder`, with the placeholder for that folder or its worktree. */
export function portableRequest(prompt: string, options: RunOptions, folder: string): Request {
  const given: Record<string, unknown> = {};
  for (const name of REQUEST_OPTIONS) {
    const value = name === "cwd" ? options.cwd?.replace(WORKTREE, "") : options[name];
    if (value !== undefined) given[name] = value;
  }
  return toPortable({ prompt, options: JSON.parse(JSON.stringify(given)) }, folder);
}

/**
 * Equal for two requests when a model is asked the same. The label is left out, since default labels move. So are cache
 * marks, and the thoughts behind turns that are themselves in the key.
 */
export function requestKey(request: Request): string {
  const { prompt, options } = renewed({ prompt: request.prompt, options: request.options }, request.options.volatile);
  const { label: _label, cacheMarks: _marks, volatile: _volatile, writtenFor: _for, schema, ...rest } = options;
  if (rest.messages) rest.messages = rest.messages.map(({ thoughts: _thoughts, ...message }) => message);
  // A schema's key order is part of the request: models write fields in that order.
  return sha256(JSON.stringify([prompt, schema, canonicalJson(rest)]));
}

/** Numbers the requests that share a prompt and schema, since a swap of model can make them identical. */
export function occurrenceCounter(): (prompt: string, schema: JsonSchema | undefined) => number {
  const counts = new Map<string, number>();
  return (prompt, schema) => {
    const key = sha256(JSON.stringify([prompt, schema]));
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count;
  };
}

/** Equal for all attempts at one call, and different for a nested workflow's call of the same index. */
export function callId({ runId, callIndex }: Pick<RunOptions, "runId" | "callIndex">): string {
  return `${runId}:${callIndex}`;
}
