import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readBytes } from "../../data/bytes.js";
import { errorCode, errorMessage, WorkflowError } from "../../data/errors.js";
import { isRecord, type Json } from "../../data/json.js";
import { parseJson } from "../../data/json-file.js";
import { checkShape, errorShape, usageShape } from "../../data/shape.js";
import type { CallFacts } from "../calls/call-facts.js";
import type { Buyer } from "../money/receipt.js";

/** One line of an answers file. `role`, `model` and `label` are for readers: `key` alone finds it. */
export interface StoredAnswer extends CallFacts {
  format: 1;
  key: string;
  /** When it was bought, as `toISOString` writes it, so that times compare as text. */
  at: string;
  role: Buyer;
  model?: string;
  label?: string;
  trial: number;
  /** Those of the request that it answered. A later request gets the answer with its own in their place. */
  volatile?: string[];
  result?: Json;
  /** In place of `result`, when the model answered badly. */
  fault?: { code: string; message: string; recoverable: boolean; details?: Record<string, unknown> };
}

/** Where an answer is in its file, in bytes. */
export interface AnswerPlace extends Pick<StoredAnswer, "key" | "at"> {
  start: number;
  end: number;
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

/** The files of answers in `folder`, in order. */
export function answerFiles(folder: string): [file: string, stats: Stats][] {
  return namesIn(folder)
    .filter((name) => /^[^.].*\.jsonl$/i.test(name))
    .sort()
    .flatMap((name): [string, Stats][] => {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      // Leaves out another run's test of the disk, a lone line break that is gone at once.
      return stats?.isFile() && stats.size > 1 ? [[join(folder, name), stats]] : [];
    });
}

/**
 * The answers between two bytes of a file, one at a time, with their places. A last record that was cut short is left
 * out; any other damage throws.
 */
export function* readAnswerFile(file: string, size: number, from = 0): Generator<[StoredAnswer, AnswerPlace]> {
  if (size > MAX_FILE_BYTES) throw damaged(file, "the file is over 256 MiB. Split it between lines into smaller ones.");
  const bytes = readBytes(file, from, size);
  // In Latin-1 a character is a byte, so that positions in the text are positions in the file.
  const lines = [...bytes.toString("latin1").matchAll(/(?:^\xef\xbb\xbf)?([^\r\n]*)(?:\r\n?|\n|$)/dg)];
  const texts = lines.map(([, text = ""]) => text);
  const conflict = texts.findIndex((line) => /^(<{7}|={7}|>{7})/.test(line));
  if (conflict >= 0) {
    throw damaged(`${file}:${conflict + 1}`, "a merge conflict. Keep the lines of both sides and delete the markers.");
  }
  for (let index = 0; index < lines.length; index++) {
    const first = texts[index] ?? "";
    if (!first.trim()) continue;
    const where = `${file}:${index + 1}`;
    // A formatter spreads a record over lines, and closes it at the depth at which it opened.
    const last = first.trim() === "{" ? Math.max(index, texts.indexOf(first.replace("{", "}"), index)) : index;
    const [start = 0, end = 0] = [lines[index]?.indices?.[1]?.[0], lines[last]?.indices?.[1]?.[1]];
    let value: unknown;
    try {
      value = parseJson(bytes.toString("utf8", start, end), where);
    } catch (error) {
      if (end === bytes.length) break;
      throw new WorkflowError(`${errorMessage(error)} Deleting the line loses only that answer.`, "ANSWERS_DAMAGED");
    }
    const answer = checked(value, where);
    yield [answer, { key: answer.key, at: answer.at, start: from + start, end: from + end }];
    index = last;
  }
}

/** The answer at a place, unless the file has been changed and it is there no more. */
export function readAnswerAt(file: string, { key, start, end }: AnswerPlace): StoredAnswer | undefined {
  try {
    const answer = checked(JSON.parse(readBytes(file, start, end).toString()), file);
    return answer.key === key ? answer : undefined;
  } catch {
    return undefined;
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return [];
    throw error;
  }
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
