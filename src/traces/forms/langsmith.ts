import { type Form, timeOf } from "../span.js";
import { asFields, asNumber, asText, defined, fieldsIn, unpacked } from "../values.js";

/** A run of LangSmith. It may come in two rows with one id: its start, and then its end without its type. */
export const langSmith: Form = (run) => {
  // `dotted_order` has the start time and the id of each run, from the trace's first down to this one.
  const path = asText(run.dotted_order)
    ?.split(".")
    .map((step) => step.replace(/^.*Z/, ""));
  const id = asText(run.id ?? run.run_id) ?? path?.at(-1);
  if (!id || !(run.run_type ?? run.dotted_order)) return undefined;
  const extra = fieldsIn(run.extra);
  const metadata = fieldsIn(extra.metadata ?? run.metadata ?? run.custom_metadata);
  const { ls_provider, ls_model_name, ls_invocation_params } = metadata;
  const parameters = {
    ...fieldsIn(ls_invocation_params),
    ...asFields(extra.options),
    ...asFields(extra.invocation_params),
  };
  const outputs = fieldsIn(run.outputs);
  const { prompt_tokens, completion_tokens, prompt_token_details, total_tokens } = {
    ...run,
    ...asFields(run.token_usage),
  };
  const logged = {
    input: run.inputs ?? undefined,
    // A traced function's result is put under this key, unless it is an object.
    output: Array.isArray(outputs.output) && outputs.id ? outputs : (outputs.output ?? run.outputs ?? undefined),
    parameters: Object.keys(parameters).length > 0 ? parameters : undefined,
    provider: asText(ls_provider),
    model: asText(ls_model_name),
    tokens: asNumber(prompt_tokens)
      ? { prompt_tokens, completion_tokens, prompt_token_details, total_tokens }
      : fieldsIn(outputs.usage_metadata ?? metadata.usage_metadata),
    cost: asNumber(run.total_cost ?? asFields(run.costs).total_cost),
  };
  const span = defined({
    id,
    parent: asText(run.parent_run_id),
    name: asText(run.name) ?? "",
    start: timeOf(run.start_time),
    end: timeOf(run.end_time),
    status: run.error || run.status === "error" ? ("error" as const) : undefined,
    attributes: { metadata, "tag.tags": unpacked(run.tags), "langsmith.span.kind": run.run_type },
    logged: (run.run_type ?? "llm") === "llm" ? logged : undefined,
  });
  const trace = asText(run.trace_id) ?? path?.[0] ?? asText(run.parent_run_id) ?? id;
  return [{ trace, service: asText(run.session_name), span }];
};
