import { type Form, isIncoming, statusOf } from "../span.js";
import { type Attributes, asFields, asList, asNumber, asText } from "../values.js";

/** One whole trace, as Jaeger's page and its query API give it. */
export const jaeger: Form = ({ traceID: trace, spans, processes }) => {
  if (typeof trace !== "string" || !Array.isArray(spans)) return undefined;
  return spans.map(asFields).map((span) => {
    const attributes = tagsOf(span.tags);
    const start = (asNumber(span.startTime) ?? 0) / 1e3;
    return {
      trace,
      service: asText(asFields(span.process ?? asFields(processes)[String(span.processID)]).serviceName),
      scope: asText(attributes["otel.scope.name"] ?? attributes["otel.library.name"]),
      span: {
        id: String(span.spanID),
        parent: asText(asFields(asList(span.references)[0]).spanID ?? span.parentSpanID),
        name: asText(span.operationName) ?? "",
        start,
        end: start + (asNumber(span.duration) ?? 0) / 1e3,
        status: attributes.error === true ? "error" : statusOf(attributes["otel.status_code"]),
        incoming: isIncoming(attributes["span.kind"]),
        overflowed: Boolean(asNumber(attributes["otel.dropped_attributes_count"])),
        attributes,
        events: asList(span.logs)
          .map((log) => tagsOf(asFields(log).fields))
          .map((fields) => ({ name: asText(fields.event) ?? "", attributes: fields })),
      },
    };
  });
};

function tagsOf(tags: unknown): Attributes {
  return Object.fromEntries(
    asList(tags)
      .map(asFields)
      .map(({ key, value }) => [key, value]),
  );
}
