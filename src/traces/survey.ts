import { errorMessage } from "../data/errors.js";
import { groupBy } from "../data/group-by.js";
import { type JsonSchema, sha256 } from "../data/json.js";
import { schemaViolation } from "../data/schema-check.js";
import { isJsonText } from "./lacks.js";
import type { ReadCall, ReadTrace } from "./read-trace.js";
import type { Suppliable } from "./traced-call.js";

interface Signs {
  tools: boolean;
  /** Answers in JSON, less answers in prose. */
  json: number;
}

/** What all the traces together show of each step, and one trace alone may not. */
export class Survey {
  /** The names of spans that hold several steps. */
  private readonly mixed = new Set<string>();
  /** The first call that opened a conversation under each span's name. */
  private readonly firsts = new Map<string, { gist: string; tools: string }>();
  private readonly signs = new Map<string, Signs>();
  private readonly faults = new Map<string, string | undefined>();

  add({ workflow, calls }: ReadTrace): void {
    for (const call of calls) {
      for (const name of [call.given?.name, call.derived]) {
        const signs = this.signs.get(keyOf(workflow, name)) ?? { tools: false, json: 0 };
        signs.tools ||= call.showsTools;
        if (typeof call.exchange.result === "string") signs.json += isJsonText(call.exchange.result) ? 1 : -1;
        this.signs.set(keyOf(workflow, name), signs);
      }
    }
    // Later turns of a loop may change their prompt and tools, and are still that step.
    const openers = calls.filter((call) => call.given?.span && !call.followsTool && !call.exchange.defect);
    for (const { given, gist, tools } of openers.filter((call) => call.tools)) {
      const first = this.firsts.get(keyOf(workflow, given?.name)) ?? { gist, tools };
      this.firsts.set(keyOf(workflow, given?.name), first);
      // One of the two may change from run to run. Both together are another agent.
      if (first.gist !== gist && first.tools !== tools) this.mixed.add(keyOf(workflow, given?.name));
    }
    for (const own of groupBy(openers, ({ given }) => given?.span).values()) {
      if (new Set(own.map(({ gist, tools }) => `${gist} ${tools}`)).size > 1)
        this.mixed.add(keyOf(workflow, own[0].given?.name));
    }
  }

  stepOf(workflow: string, { given, derived }: ReadCall): string {
    return given && !(given.span && this.mixed.has(keyOf(workflow, given.name))) ? given.name : derived;
  }

  /** Why no answer could be checked against a schema, if that is so. */
  faultOf(schema: JsonSchema): string | undefined {
    const key = sha256(JSON.stringify(schema));
    try {
      if (!this.faults.has(key)) schemaViolation(schema, null);
      this.faults.set(key, this.faults.get(key));
    } catch (error) {
      this.faults.set(key, `its schema cannot be used (${errorMessage(Object(error).cause)}).`);
    }
    return this.faults.get(key);
  }

  /** What a call needed that its dialect does not record. A turn that called no tool could still have called one. */
  lacksOf(workflow: string, call: ReadCall): Suppliable[] {
    const { options, result } = call.exchange;
    const signs = this.signs.get(keyOf(workflow, this.stepOf(workflow, call)));
    const mayLack = (part: Suppliable): boolean => !options[part] && call.traced.unrecorded.includes(part);
    const lacksTools = (mayLack("tools") && signs?.tools) || (call.callsTools && !options.tools);
    const looksTyped = !options.settings?.json && (call.callsTools ? Number(signs?.json) > 0 : isJsonText(result));
    const lacksSchema = (mayLack("schema") && looksTyped) || (call.traced.hadSchema && !options.schema);
    return [...(lacksTools ? ["tools" as const] : []), ...(lacksSchema ? ["schema" as const] : [])];
  }
}

function keyOf(workflow: string, name: string | undefined): string {
  return JSON.stringify([workflow, name]);
}
