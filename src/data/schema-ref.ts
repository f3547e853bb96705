import { isRecord, type JsonSchema, own } from "./json.js";

/** What a `$ref` names within `root`: by JSON Pointer, or by the `$id` of the root or one of its `$defs`. */
export function resolveRef(reference: unknown, root: JsonSchema | undefined): unknown {
  if (typeof reference !== "string") return undefined;
  if (!reference.startsWith("#")) {
    const definitions = isRecord(root?.$defs) ? Object.values(root.$defs) : [];
    return [root, ...definitions].find((schema) => isRecord(schema) && schema.$id === reference);
  }
  return reference
    .split("/")
    .slice(1)
    .map((segment) => decodeURIComponent(segment).replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce<unknown>((node, key) => own(Object(node), key), root);
}
