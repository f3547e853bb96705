// Tool definitions and tool choice, in every provider's and dialect's spelling.
import { isRecord } from "../../data/json.js";
import type { ToolChoice, ToolDefinition } from "../../model/conversation.js";
import { type Lost, lost } from "../traced-call.js";
import { type Attributes, asFields, asList, asText, defined, parsed, snakeKeys } from "../values.js";

/** A list of tools, or of their JSON texts. Empty if one of them was cut short, since some tools are not all of them. */
export function readTools(list: unknown): (ToolDefinition | Lost)[] {
  const given = asList(parsed(list))
    .map(parsed)
    .flatMap((one) => snakeKeys(one).function_declarations ?? [one]);
  if (!given.every(isRecord)) return [];
  return given.map((outer) => {
    const tool = isRecord(outer.function) ? outer.function : outer;
    const name = asText(tool.name);
    const parameters = schemaOf(tool);
    // `custom` is an ordinary tool at Anthropic, and one that takes free text at OpenAI.
    const isFunction = (outer.type ?? "function") === "function" || (outer.type === "custom" && isRecord(parameters));
    if (!name || !isFunction) return lost(`the provider's own tool ${JSON.stringify(name ?? outer.type ?? null)}`);
    return defined({
      name,
      description: asText(tool.description),
      parameters: isRecord(parameters) ? parameters : { type: "object", properties: {} },
      strict: typeof tool.strict === "boolean" ? tool.strict : undefined,
    });
  });
}

function schemaOf(tool: Attributes): unknown {
  const { parameters, input_schema, parameters_json_schema } = snakeKeys(tool);
  return fromGoogleSchema(parsed(parameters ?? input_schema ?? parameters_json_schema));
}

/** Google's form of a schema, which has its types in capitals, as JSON Schema. Any other is returned as it is. */
export function fromGoogleSchema(schema: unknown): unknown {
  const { type, any_of } = asFields(schema);
  if (!/^[A-Z]+$/.test(String(type)) && !any_of) return schema;
  const { property_ordering: _order, nullable, properties, items, any_of: options, ...rest } = snakeKeys(schema);
  const name = asText(type)?.toLowerCase();
  const inner = Object.entries(asFields(properties)).map(([key, one]) => [key, fromGoogleSchema(one)]);
  return defined({
    ...Object.fromEntries(
      Object.entries(rest).map(([key, one]) => [key.replace(/_(.)/g, (_, next) => next.toUpperCase()), one]),
    ),
    type: name && nullable ? [name, "null"] : name,
    properties: properties && Object.fromEntries(inner),
    items: fromGoogleSchema(items),
    anyOf: options && asList(options).map(fromGoogleSchema),
  });
}

export function readToolChoice(given: unknown): ToolChoice | undefined {
  const choice = asFields(parsed(given));
  const allowed = asList(snakeKeys(choice).allowed_function_names);
  const name = asText(choice.name ?? choice.toolName ?? asFields(choice.function ?? choice.tool).name ?? allowed[0]);
  if (name) return allowed.length > 1 ? undefined : { name };
  const mode = choice.type ?? asText(choice.mode)?.toLowerCase() ?? given;
  if (mode === "any") return "required";
  return mode === "auto" || mode === "required" || mode === "none" ? mode : undefined;
}
