import { errorMessage } from "../../data/errors.js";
import { isRecord } from "../../data/json.js";
import type { Exchanged } from "./exchange.js";

/** What a server said, whichever fields it said it in. */
interface Complaint {
  /** The HTTP status, or the one that an error inside HTTP 200 names, or 0. */
  status: number;
  codes: string;
  message: string;
  param: string;
  /** What the model wrote, where the server rejected that. */
  raw: string;
}

/** A Python server's validation error goes on to quote the request, whose words must not pass for the server's. */
const ECHO = /['"]input\\?['"]:.*/s;

/** Reads the error of a failed request. */
export function complaintOf(outcome: Exchanged): Complaint {
  const stated = statedIn(outcome);
  const error = (isRecord(stated) && stated.error) || stated;
  const fields = isRecord(error) ? error : {};
  const text = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  const inner = outcome.kind === "reply" && typeof fields.code === "number" && fields.code < 600 ? fields.code : 0;
  // OpenRouter's own message is "Provider returned error", and the provider's is in the metadata.
  const messages = [fields.message ?? Object(stated).message ?? fields.detail ?? error, Object(fields.metadata).raw];
  return {
    status: outcome.kind === "status" ? outcome.status : inner,
    codes: [fields.code, fields.type, Object(fields.details).error_code].join(" "),
    message: messages.filter(Boolean).map(text).join(": ").replace(ECHO, "") || "no body",
    param: text(fields.param ?? ""),
    raw: text(fields.failed_generation ?? ""),
  };
}

function statedIn(outcome: Exchanged): unknown {
  if (outcome.kind === "status") return outcome.body;
  if (outcome.kind === "lost") return rootCause(outcome.error);
  return outcome.reply.ending === "error" ? outcome.reply.error : undefined;
}

/** The innermost message, since that of a connection error says only "fetch failed". */
function rootCause(error: unknown): string {
  const { cause, code } = Object(error);
  return (cause && rootCause(cause)) || errorMessage(error) || code;
}
