import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { canonicalJson, type Json, jsonIn, sha256 } from "../data/json.js";
import { redactor } from "../secrets/secrets.js";

/** Where rulings are kept, below the project's root. */
export const RULINGS_FOLDER = "fixtures/rulings";

const digest = z.string().regex(/^[\da-f]{16}$/);

/** One line of a file. It holds digests and no text, so no secret can be in it. */
const rulingSchema = z.object({
  format: z.literal(1),
  at: z.iso.datetime(),
  step: z.string(),
  request: digest,
  right: z.array(digest),
  wrong: z.array(digest),
});
export type Ruling = z.infer<typeof rulingSchema>;
export type NewRuling = Omit<Ruling, "format" | "at">;

/** A whole answer, with the patch of a trial that writes. */
export interface WholeAnswer {
  answer: Json;
  diff?: string;
}

/** Whether a person ruled this answer to this request right or wrong; `undefined` if nobody did. */
export type RulingOf = (request: string, answer: WholeAnswer) => boolean | undefined;

/** Equal for an answer as it was bought and as it was stored. */
export function answerKey(request: string, { answer, diff }: WholeAnswer): string {
  return sha256(canonicalJson([request, redactor()(answer), redactor()(diff || null)])).slice(0, 16);
}

/** Looks rulings up. `onUse` is told of each request that has some. */
export function rulingsIn(folder: string, onUse: (request: string) => void): RulingOf {
  const rulings = readRulings(folder);
  const [requests, byKey] = [new Set(rulings.map(({ request }) => request)), rulingsByKey(rulings)];
  return (request, answer) => {
    if (!requests.has(request)) return undefined;
    onUse(request);
    return byKey.get(answerKey(request, answer));
  };
}

/** By its key, whether an answer is right. Of two rulings on one answer, the later holds. */
export function rulingsByKey(rulings: Ruling[]): Map<string, boolean> {
  return new Map(rulings.flatMap(({ right, wrong }) => [...right, ...wrong].map((key) => [key, right.includes(key)])));
}

/** All rulings in a folder, the oldest first. A damaged line is an error that names it. */
export function readRulings(folder: string): Ruling[] {
  return filesIn(folder)
    .flatMap(rulingsInFile)
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** Makes the function that saves a ruling. Each sitting has a file of its own, so that branches never conflict. */
export function rulingWriter(folder: string): (ruling: NewRuling) => Ruling {
  const file = join(
    folder,
    `${new Date().toISOString().replace(/[-:]|\..*/g, "")}-${randomBytes(4).toString("hex")}.jsonl`,
  );
  return (given) => {
    const ruling = { format: 1 as const, at: new Date().toISOString(), ...given };
    mkdirSync(folder, { recursive: true });
    appendFileSync(file, lineOf(ruling), { flush: true });
    return ruling;
  };
}

/** Takes some rulings out of their files, and removes a file that has no other. */
export function removeRulings(folder: string, removed: Ruling[]): void {
  const gone = new Set(removed.map(canonicalJson));
  for (const file of filesIn(folder)) {
    const all = rulingsInFile(file);
    const kept = all.filter((one) => !gone.has(canonicalJson(one)));
    if (kept.length === 0) rmSync(file);
    else if (kept.length < all.length) writeFileAtomic.sync(file, kept.map(lineOf).join(""));
  }
}

function lineOf(ruling: Ruling): string {
  return `${JSON.stringify(ruling)}\n`;
}

function filesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => /^[^.].*\.jsonl$/.test(name)).map((name) => join(folder, name));
}

function rulingsInFile(file: string): Ruling[] {
  const lines = new TextDecoder().decode(readFileSync(file)).split("\n");
  return lines.flatMap((line, at) => {
    if (line.trim() === "") return [];
    const { data, error } = rulingSchema.safeParse(jsonIn(line));
    if (data) return [data];
    const field = error.issues[0]?.path[0];
    const cause = field === undefined ? "it is not a JSON object" : `its ${String(field)} cannot be read`;
    const remedy = field === "format" ? "Upgrade agentprism-evals, or restore the line" : "Restore or delete that line";
    throw new Error(`${file}: line ${at + 1} is not a ruling: ${cause}. ${remedy}. Nothing was changed.`);
  });
}
