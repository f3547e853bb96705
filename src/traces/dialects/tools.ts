// Tool definitions and tool choice, in every provider's and dialect's spelling.
import { isRecord } from "../../data/json.js";
import type { ToolChoice, ToolDefinition } from "../../model/conversation.js";
import { type Lost, lost } from "../traced-call.js";
import { asFields, asList, asText, defined, parsed } from "../values.js";

/** A list of tools, or of their JSON texts. Empty if one of them was cut short, since some tools are not all of them. */
export function readTools(list: unknown): (ToolDefinition | Lost)[] {
  const given = asList(parsed(list)).map(parsed);
  if (!given.every(isRecord)) return [];
  return given.map((outer) => {
    const tool = isRecord(outer.function) ? outer.function : outer;
    const name = asText(tool.name);
    const parameters = parsed(tool.parameters ?? tool.inputSchema ?? tool.input_schema);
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

export function readToolChoice(given: unknown): ToolChoice | undefined {
  const choice = asFields(parsed(given));
  const name = asText(choice.name ?? choice.toolName ?? asFields(choice.function).name);
  if (name) return { name };
  const mode = choice.type ?? given;
  if (mode === "any") return "required";
  return mode === "auto" || mode === "required" || mode === "none" ? mode : undefined;
}
