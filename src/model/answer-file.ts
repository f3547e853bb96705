import { readFileSync } from "node:fs";
import { z } from "zod";
import { errorMessage, WorkflowError } from "../data/errors.js";
import { isRecord, type Json } from "../data/json.js";
import { parseJson } from "../data/json-file.js";
import { checkShape, errorShape, usageShape } from "../data/shape.js";
import type { CallFacts } from "./call-facts.js";
import type { Role } from "./receipt.js";

/** One line of an answers file. `role`, `model` and `label` are for readers: `key` alone finds it. */
export interface StoredAnswer extends CallFacts {
  format: 1;
  key: string;
  /** When it was bought, as `toISOString` writes it, so that times compare as text. */
  at: string;
  role: Role;
  model?: string;
  label?: string;
  trial: number;
  result?: Json;
  /** In place of `result`, when the model answered badly. */
  fault?: { code: string; message: string; recoverable: boolean; details?: Record<string, unknown> };
}

const MAX_FILE_BYTES = 256 * 2 ** 20;
const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?$/i;
const SHAPE = z.object({
  format: z.literal(1),
  key: z.string(),
  at: z.string().refine((at) => !Number.isNaN(timeOf(at)), "not a time in ISO 8601"),
  trial: z.number(),
  durationMs: z.number(),
  fault: errorShape.optional(),
  usage: usageShape.optional(),
  history: z.array(z.unknown()).optional(),
  diff: z.string().optional(),
});

/** The answers in a file of `size` bytes. A last record that was cut short is left out; any other damage throws. */
export function readAnswerFile(file: string, size: number): StoredAnswer[] {
  if (size > MAX_FILE_BYTES) throw damaged(file, "the file is over 256 MiB. Split it between lines into smaller ones.");
  const lines = new TextDecoder().decode(readFileSync(file)).split(/\r\n?|\n/);
  const conflict = lines.findIndex((line) => /^(<{7}|={7}|>{7})/.test(line));
  if (conflict >= 0) {
    throw damaged(`${file}:${conflict + 1}`, "a merge conflict. Keep the lines of both sides and delete the markers.");
  }
  const answers: StoredAnswer[] = [];
  for (let index = 0; index < lines.length; index++) {
    const first = lines[index] ?? "";
    if (!first.trim()) continue;
    const place = `${file}:${index + 1}`;
    // A formatter spreads a record over lines, and closes it at the depth at which it opened.
    const last = first.trim() === "{" ? Math.max(index, lines.indexOf(first.replace("{", "}"), index)) : index;
    let value: unknown;
    try {
      value = parseJson(lines.slice(index, last + 1).join("\n"), place);
    } catch (error) {
      if (index === lines.length - 1) break;
      throw new WorkflowError(`${errorMessage(error)} Deleting the line loses only that answer.`, "ANSWERS_DAMAGED");
    }
    answers.push(checked(value, place));
    index = last;
  }
  return answers;
}

function checked(value: unknown, place: string): StoredAnswer {
  if (isRecord(value) && typeof value.format === "number" && value.format > 1) {
    throw damaged(
      place,
      `the answer is in format ${value.format}, and this version reads 1. Upgrade agentprism-evals.`,
    );
  }
  const notAnAnswer = (cause: string): Error =>
    damaged(place, `not a stored answer (${cause}). Restore the file from git, or delete the line.`);
  const answer = checkShape(SHAPE, value, notAnAnswer) as StoredAnswer;
  return { ...answer, at: new Date(timeOf(answer.at)).toISOString() };
}

/** A time that has lost its zone is in UTC, in which it was written. */
function timeOf(text: string): number {
  const [, day, time, zone = "Z"] = TIME.exec(text) ?? [];
  return day ? Date.parse(`${day}T${time}${zone.toUpperCase()}`) : Number.NaN;
}

function damaged(place: string, message: string): WorkflowError {
  return new WorkflowError(`${place}: ${message}`, "ANSWERS_DAMAGED");
}
