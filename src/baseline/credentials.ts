import { isRecord } from "../engine/json.js";

const CREDENTIAL_NAME = /(api|access|private|secret)[_-]?key$|token$|secret$|password$|^authorization$/i;
const VARIABLE_NAME = /^[A-Z\d_]+_KEY$/;
const SHORTEST_CREDENTIAL = 8;

/** The texts in `value` that are named as credentials, by their key or, as in an MCP server's `env`, their `name`. */
export function credentialsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(credentialsIn);
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (typeof item !== "string") return credentialsIn(item);
    const name = key === "value" && typeof value.name === "string" ? value.name : key;
    const credential = item.replace(/^(Bearer|Basic) /i, "");
    const isSecret = credential.length >= SHORTEST_CREDENTIAL && !credential.includes("[redacted:");
    return isSecret && (CREDENTIAL_NAME.test(name) || VARIABLE_NAME.test(name)) ? [credential] : [];
  });
}
