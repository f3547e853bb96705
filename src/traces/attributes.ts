import type { Baseline } from "../baseline/baseline.js";
import type { TraceSpan } from "./spool.js";
import { asList, fieldsIn, parsed, under } from "./values.js";

const METADATA =
  /^(ai\.telemetry\.metadata|traceloop\.association\.properties|langsmith\.metadata|langfuse\.trace\.metadata|metadata|app)\./;
/** What libraries put among the user's metadata. */
const LIBRARYS =
  /^(_|l[sc]_|lang(graph|smith|fuse|chain)|braintrust|gen_ai|checkpoint|batch_size|logfire|model|stream|max_|revision|(resource)?attributes\.|scope\.)/i;
const PRIVATE = /key|token|secret|password|auth|cookie|mail|phone|user_?name/i;
const IDENTIFIER = /(^|[._-])(uu)?id$|[a-z]I[dD]$/;
const GROUP = /tenant|org|team|workspace|variant|experiment/i;
const UNIQUE = /[\da-f]{12}|\d{9}|\d{4}-\d\d-\d\d|\S@\S/i;
const MOST = 12;
const LONGEST = 60;

/** The user's own metadata and tags on some spans, as far as many runs may share them. The first span's value counts. */
export function attributesOf(spans: TraceSpan[]): Baseline["attributes"] {
  const found = spans.toReversed().flatMap(({ attributes }) => [
    ...Object.entries({ ...fieldsIn(attributes.metadata), ...under(attributes, METADATA) }),
    ...asList(parsed(attributes["tag.tags"] ?? attributes["langfuse.trace.tags"]))
      .filter((tag) => !/^(seq|graph|map|langsmith):/.test(String(tag)))
      .map((tag) => [`tag:${tag}`, true] as const),
  ]);
  const kept = found.filter(([key, value]) => {
    const isScalar = ["string", "number", "boolean"].includes(typeof value);
    const isShared = !UNIQUE.test(`${key} ${value}`) && (!IDENTIFIER.test(key) || GROUP.test(key));
    return isScalar && isShared && `${value}`.length <= LONGEST && !LIBRARYS.test(key) && !PRIVATE.test(key);
  });
  const sorted = [...new Map(kept)].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, MOST);
  return sorted.length > 0 ? (Object.fromEntries(sorted) as Baseline["attributes"]) : undefined;
}
