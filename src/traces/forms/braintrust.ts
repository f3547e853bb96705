import { type Form, timeOf } from "../span.js";
import { asList, asNumber, asText, fieldsIn, unpacked } from "../values.js";

/** The spans of Braintrust's wrappers for the providers' SDKs, which keep all of a request's fields as metadata. */
const WRAPPERS = /^(Chat Completion$|openai\.|anthropic\.)/;

/** An event of Braintrust's logs or experiments. */
export const braintrust: Form = (event) => {
  const [trace, id] = [asText(event.root_span_id), asText(event.span_id)];
  if (!trace || !id) return undefined;
  const { name, type, purpose } = fieldsIn(event.span_attributes);
  // The calls of a scorer are no part of the app.
  if (purpose === "scorer" || type === "score") return [];
  const [metadata, metrics] = [fieldsIn(event.metadata), fieldsIn(event.metrics)];
  const logged = {
    input: event.input,
    output: event.output,
    parameters: metadata,
    isWhole: WRAPPERS.test(String(name)),
    provider: asText(metadata.provider ?? fieldsIn(metadata.metadata).ls_provider),
    model: asText(event.model ?? metadata.model),
    tokens: metrics,
    cost: asNumber(metrics.estimated_cost),
  };
  const span = {
    id,
    parent: asText(asList(unpacked(event.span_parents))[0]),
    name: asText(name) ?? "",
    start: timeOf(metrics.start ?? event.created),
    end: timeOf(metrics.end),
    status: event.error ? ("error" as const) : undefined,
    attributes: { metadata: type === "llm" ? metadata.metadata : metadata, "tag.tags": unpacked(event.tags) },
    logged: type === "llm" ? logged : undefined,
  };
  return [{ trace, span }];
};
