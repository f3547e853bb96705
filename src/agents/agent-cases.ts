import { relative } from "node:path";
import * as z from "zod";
import { findFiles } from "../agentprism/find-baselines.js";
import { isRecord } from "../data/json.js";
import { readCaseFile } from "./case-file.js";
import { expectationSchema } from "./expectation-schema.js";
import { type Instruction, instructionSchema } from "./instruction.js";
import type { Expectation } from "./observed.js";

/** One task for an agent, and what a good run of it does. */
export interface AgentCase<World = unknown, Setup = unknown> {
  name: string;
  instruction: Instruction;
  /** What a `worldHarness` builds its world from. */
  setup?: Setup;
  expect: Expectation<World>[];
  /** In place of the suite's `trials`. */
  trials?: number;
}

const isBuilt = (value: unknown): boolean =>
  typeof value === "function" || (isRecord(value) && typeof value.check === "function");
const CASE = z.strictObject({
  name: z.string().min(1),
  instruction: instructionSchema,
  setup: z.unknown().optional(),
  // A list within the list is how YAML shares expectations: `expect: [*common, noError]`.
  expect: z.preprocess((list) => (Array.isArray(list) ? list.flat() : list), z.array(z.unknown()).min(1)),
  trials: z.int().positive().optional(),
});

/** The cases that are given inline, or in the JSON and YAML files that globs name, in sorted order of file. */
export async function loadCases(given: unknown[], root: string): Promise<AgentCase[]> {
  const cases = new Map<string, AgentCase & { where: string }>();
  const add = (value: unknown, where: string, position: number): void => {
    const one = parseCase(value, where, position);
    const earlier = cases.get(one.name);
    if (earlier)
      throw new Error(`${where}: case "${one.name}" has the name of one in ${earlier.where}. Rename one of them.`);
    cases.set(one.name, { ...one, where });
  };
  for (const [position, item] of given.entries()) {
    if (typeof item !== "string") add(item, "cases", position);
    for (const file of typeof item === "string" ? await findFiles([item], root, "json|yaml|yml") : []) {
      const where = relative(root, file);
      const values = await readCaseFile(file, where);
      if (values.length === 0) throw new Error(`${where}: the file holds no case. Write one, or remove the file.`);
      for (const [at, value] of values.entries()) add(value, where, at);
    }
  }
  if (cases.size === 0) throw new Error("There are no cases. Give some in cases, or a glob of case files.");
  return [...cases.values()];
}

function parseCase(value: unknown, where: string, position: number): AgentCase {
  const label = isRecord(value) && typeof value.name === "string" ? `"${value.name}"` : position + 1;
  const parse = <T>(shape: z.ZodType<T>, input: unknown, path: PropertyKey[]): T => {
    const { data, error } = shape.safeParse(input);
    const problems = error?.issues.map((issue) =>
      [z.core.toDotPath([...path, ...issue.path]), issue.message].filter(Boolean).join(": "),
    );
    if (problems) throw new Error(`${where}: case ${label}: ${problems.join("; ")}`);
    return data as T;
  };
  const { expect, ...rest } = parse(CASE, value, []);
  return {
    ...rest,
    expect: expect.map((item, at) =>
      isBuilt(item) ? (item as Expectation) : parse(expectationSchema, item, ["expect", at]),
    ),
  };
}
