import * as z from "zod";
import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { errorMessage } from "../data/errors.js";
import { isRecord, type JsonSchema, own } from "../data/json.js";
import { type SchemaOption, toJsonSchema } from "../data/json-schema.js";
import { schemaViolation } from "../data/schema-check.js";
import type { ToolChoice, ToolDefinition } from "../model/conversation.js";
import { isJsonText, lacking, toolCallsIn, withUnseenContent } from "./lacks.js";
import { defined } from "./values.js";

/** What the traces of one step do not hold of its requests. What they do hold is never replaced. */
export interface SuppliedRequest {
  /** An empty list says that the step has no tools. */
  tools?: (Omit<ToolDefinition, "parameters"> & { parameters: SchemaOption })[];
  toolChoice?: ToolChoice;
  /** `null` says that the step has no schema. */
  schema?: SchemaOption | null;
}

/** The suite option `requests`, by step. */
export type SuppliedRequests = Record<string, SuppliedRequest>;

type Supplied = { tools?: ToolDefinition[]; toolChoice?: ToolChoice; schema?: JsonSchema | null };

const name = z.string().min(1);
const schemaOption = z.custom(isRecord, "expected a JSON Schema or a zod schema");

/** Checks the suite option `requests`. */
export const requestsShape: z.ZodType = z.record(
  z.string(),
  z.strictObject({
    tools: z
      .array(
        z.strictObject({
          name,
          description: z.string().optional(),
          parameters: schemaOption,
          strict: z.boolean().optional(),
        }),
      )
      .optional(),
    toolChoice: z.union([z.enum(["auto", "required", "none"]), z.strictObject({ name })]).optional(),
    schema: schemaOption.nullable().optional(),
  }),
);

/**
 * Copies of a suite's baselines in which the calls from traces are completed from `requests`. It is needed without
 * `requests` too: a step's tools may show only in traces that were imported at another time.
 */
export function withSupplied<T extends Baseline>(baselines: T[], requests: SuppliedRequests = {}): T[] {
  const traced = baselines.flatMap(({ script, calls }) => (script === undefined ? calls : []));
  const steps = new Set(traced.map(({ step }) => step));
  const supplied = Object.fromEntries(
    Object.entries(requests).map(([step, given]) => [step, converted(step, given, steps)]),
  );
  const withLostTools = new Set(traced.filter(({ lacks }) => lacks?.includes("tools")).map(({ step }) => step));
  return baselines.map((baseline) => {
    if (baseline.script !== undefined) return baseline;
    const calls = baseline.calls.map((call) =>
      completed(call, own(supplied, call.step) ?? {}, withLostTools.has(call.step)),
    );
    const suspects = new Set(baseline.calls.filter(({ lacks }) => lacks).map(({ index }) => index));
    return { ...baseline, calls: withUnseenContent(calls, suspects) };
  });
}

function converted(step: string, { tools, toolChoice, schema }: SuppliedRequest, steps: Set<string>): Supplied {
  const where = `requests[${JSON.stringify(step)}]`;
  if (!steps.has(step))
    throw new Error(`${where}: no imported trace has this step. Their steps: ${[...steps].join(", ") || "none"}.`);
  const checked = (option: SchemaOption): JsonSchema => {
    const json = toJsonSchema(option);
    schemaViolation(json, null);
    return json;
  };
  try {
    return {
      tools: tools?.map((tool) => ({ ...tool, parameters: checked(tool.parameters) })),
      toolChoice,
      schema: schema && checked(schema),
    };
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new Error(`${where}: a schema cannot be used (${errorMessage(cause)}). Correct it.`, { cause });
  }
}

function completed(call: BaselineCall, given: Supplied, hasLostTools: boolean): BaselineCall {
  if (call.untestable && !call.lacks) return call;
  const { options, result, lacks = [] } = call;
  const tools = options.tools ? undefined : given.tools;
  // An answer in prose shows that this call had no schema, whatever the step's other calls had.
  const schema = options.schema || (typeof result === "string" && !isJsonText(result)) ? undefined : given.schema;
  const whole = lacking(
    {
      ...call,
      options: {
        ...options,
        ...defined({
          tools: tools?.length ? tools : undefined,
          toolChoice: options.tools || tools?.length ? (options.toolChoice ?? given.toolChoice) : undefined,
          schema: schema ?? undefined,
        }),
      },
      result: schema && isJsonText(result) ? JSON.parse(result) : result,
    },
    [
      ...(hasLostTools && !options.tools && !tools ? ["tools" as const] : []),
      ...(lacks.includes("schema") && schema === undefined ? ["schema" as const] : []),
    ],
  );
  const misfit =
    (tools && toolMisfit(call, tools)) ??
    (schema && isJsonText(result) ? schemaViolation(schema, whole.result) : undefined);
  if (!misfit) return whole;
  const untestable = `its recorded answer does not fit what requests gives for ${call.step}: ${misfit}. Give what the app sent.`;
  return { ...lacking(whole, []), untestable };
}

function toolMisfit({ result }: BaselineCall, tools: ToolDefinition[]): string | undefined {
  return toolCallsIn(result)
    .map((call) => {
      const tool = tools.find((one) => one.name === call.name);
      const violation = tool ? schemaViolation(tool.parameters, call.arguments) : "there is no such tool";
      return violation && `in its call of ${call.name}, ${violation}`;
    })
    .find(Boolean);
}
