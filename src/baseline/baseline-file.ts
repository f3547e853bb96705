import * as z from "zod";
import type { Json, JsonObject } from "../data/json.js";
import { checkShape, errorShape, hasSortedKeys, limitsShape, usageShape } from "../data/shape.js";
import { isChange } from "../workspace/change.js";
import type { Baseline } from "./baseline.js";

const count = z.int().nonnegative();
const text = z.string().optional();
const flag = z.boolean().optional();
const json = z.custom<Json>((value) => value !== undefined, "missing");
const object = z.record(z.string(), z.custom<Json>()) satisfies z.ZodType<JsonObject>;

const imageShape = z.object({ mimeType: text, data: text, url: text });
const partShape = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  imageShape.extend({ type: z.literal("image") }),
  z.object({ type: z.literal("toolCall"), id: z.string(), name: z.string(), arguments: json }),
  z.object({
    type: z.literal("toolResult"),
    id: z.string(),
    content: z.string(),
    isError: flag,
    images: z.array(imageShape).optional(),
  }),
]);
const thoughtShape = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("text"), text: z.string() }),
  z.object({ kind: z.literal("gemini"), signature: z.string() }),
  z.object({ kind: z.enum(["anthropic", "openrouter", "responses"]), block: object }),
]);
const messageShape = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  content: z.array(partShape),
  thoughts: z.array(thoughtShape).optional(),
});
const ttl = z.literal("1h").optional();
const cacheMarkShape = z.discriminatedUnion("after", [
  z.object({ after: z.enum(["tools", "instructions", "prompt"]), characters: count.optional(), ttl }),
  z.object({ after: z.literal("message"), message: count, part: count.optional(), ttl }),
]);
const number = z.number().optional();
const api = z.enum(["chat", "responses", "messages"]);
const optionsShape = z.object({
  label: text,
  model: text,
  mode: text,
  cwd: text,
  instructions: text,
  schema: object.optional(),
  messages: z.array(messageShape).optional(),
  cacheMarks: z.array(cacheMarkShape).optional(),
  extra: z.object({ api, fields: object, beta: text }).optional(),
  volatile: z.array(z.string()).optional(),
  tools: z.array(z.object({ name: z.string(), description: text, parameters: object, strict: flag })).optional(),
  toolChoice: z.union([z.enum(["auto", "required", "none"]), z.object({ name: z.string() })]).optional(),
  settings: z
    .object({
      temperature: number,
      topP: number,
      topK: number,
      maxTokens: number,
      stop: z.array(z.string()).optional(),
      seed: number,
      frequencyPenalty: number,
      presencePenalty: number,
      parallelToolCalls: flag,
      reasoningEffort: text,
      thinking: z.enum(["disabled", "adaptive", "between_tools"]).optional(),
      thinkingBudget: number,
      json: flag,
    })
    .optional(),
});
const commit = z.string().regex(/^[\da-f]+$/);
const change = z.string().refine(isChange, "not a change as this package writes it");
const filesShape = z.object({
  places: z.array(z.object({ path: z.string(), commit: commit.optional(), branch: text, isFolder: flag })),
  start: change.optional(),
  changes: z.array(z.object({ by: count.optional(), change })),
});

// The order of the keys in these shapes is their order in the file.
const callShape = z.object({
  index: count,
  kind: z.enum(["agent", "checkpoint"]),
  label: z.string(),
  step: z.string(),
  phase: text,
  untestable: text,
  lacks: z.array(z.enum(["tools", "schema"])).optional(),
  prompt: z.string(),
  options: optionsShape,
  unknownOptions: z.array(z.string()).optional(),
  unsent: z.array(z.string()).optional(),
  asked: z.object({ prompt: z.string(), model: text }).optional(),
  question: z.object({ kind: text, choices: json.optional() }).optional(),
  hash: text,
  occurrence: count,
  retries: count.optional(),
  outcome: z.enum(["result", "null", "error"]),
  result: json.optional(),
  answerLost: flag,
  carriedOver: flag,
  error: errorShape.optional(),
  attempts: count.optional(),
  usage: usageShape.optional(),
  partialUsage: usageShape.optional(),
  durationMs: z.number().optional(),
  backend: text,
  modelResolved: text,
  tools: z.array(z.object({ name: z.string(), title: text, args: object.optional() })).optional(),
  inCopy: flag,
  saw: count.optional(),
  inWorktree: flag,
  overlaps: flag,
  wrote: flag,
  wroteInWorktree: flag,
  settled: count,
  body: json.optional(),
  reply: z.object({ api: api.optional(), streamed: flag, body: json }).optional(),
});

const baselineShape = z.object({
  format: z.literal([1, 2, 3]),
  workflow: z.string(),
  id: z.string(),
  recordedAt: z.iso.datetime({ offset: true }).optional(),
  script: text,
  workflows: z.record(z.string(), z.string()).optional(),
  args: json.optional(),
  attributes: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  result: json,
  git: z.object({ commit, dirty: z.boolean(), folder: text }).optional(),
  routing: z
    .object({
      mainModel: text,
      tiers: z.record(z.string(), z.string()).optional(),
      agents: z.record(z.string(), z.object({ prompt: z.string() })).optional(),
    })
    .optional(),
  limits: limitsShape.optional(),
  unreplayable: text,
  calls: z.array(callShape),
  app: z
    .object({
      command: z.array(z.string()).optional(),
      others: z.array(z.object({ key: z.string(), call: z.string(), reply: json })),
    })
    .optional(),
  filesLost: text,
  files: filesShape.optional(),
});

/** Checks the content of a baseline file. Anything wrong is an error that starts with `path`. */
export function parseBaseline(file: Record<string, unknown>, path: string): Baseline {
  if (typeof file.format === "number" && file.format > 3) {
    throw new Error(`${path}: the baseline has format ${file.format}, newer than 3. Upgrade agentprism-evals.`);
  }
  const damaged = (cause: string): Error =>
    new Error(`${path}: the baseline is damaged: ${cause}. Restore it from version control, or record it again.`);
  const baseline: Baseline = checkShape(baselineShape, file, damaged);
  if (hasSortedKeys(file)) throw damaged("a tool has sorted its keys, and key order is part of schemas and prompts");
  const needsScript = baseline.format === 1 || (baseline.files ?? baseline.routing) !== undefined;
  if (needsScript && baseline.script === undefined) throw damaged("it has no script");
  for (const [position, { index, outcome, result, saw = 0 }] of baseline.calls.entries()) {
    if (index !== position) throw damaged(`calls[${position}] has the index ${index}`);
    if (outcome === "result" && result === undefined) throw damaged(`calls[${position}] has no result`);
    if (saw > (baseline.files?.changes.length ?? saw)) throw damaged(`calls[${position}] saw changes that are missing`);
  }
  return baseline;
}

/** The text of a baseline's file, with the format's own keys in a fixed order and the user's left as they are. */
export function formatBaseline(baseline: Baseline): string {
  const calls = baseline.calls.map((call) => inOrderOf(callShape, call));
  return `${JSON.stringify(inOrderOf(baselineShape, { ...baseline, calls }), null, 2)}\n`;
}

function inOrderOf({ shape }: z.ZodObject, value: object): object {
  return Object.fromEntries(Object.keys(shape).map((key) => [key, Reflect.get(value, key)]));
}
