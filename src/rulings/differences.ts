import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type Json, sha256 } from "../data/json.js";
import { redactor } from "../secrets/secrets.js";
import { answerKey, type NewRuling, type WholeAnswer } from "./rulings.js";

/** Where a run leaves the whole texts of its differences, below the project's root. */
export const DIFFERENCES_FOLDER = ".agentprism-evals/differences";

/** A new answer beside the recorded one. */
export interface ReviewItem {
  step: string;
  /** The digest by which rulings know the request. */
  request: string;
  /** All that was asked, as text and, for a request with a history, as turns. */
  prompt: string;
  conversation?: Json[];
  recorded: WholeAnswer;
  fresh: WholeAnswer;
}

/** A difference as it is saved, with the keys of its answers from before the whole of it was redacted. */
export interface SavedDifference extends ReviewItem {
  id: string;
  keys: { recorded: string; fresh: string };
}

/** A difference with its answers as A and B. */
export interface BlindDifference extends Pick<SavedDifference, "id" | "step" | "prompt" | "conversation"> {
  a: Json;
  b: Json;
  patches?: { a?: string; b?: string };
}

const CHOICES = ["a", "b", "both", "neither"] as const;
type Choice = (typeof CHOICES)[number];

/** Leaves a difference for `review`, and gives its id. Equal answers to one request have one id, whoever gave them. */
export function offerDifference(root: string, difference: ReviewItem): string {
  const { request, recorded, fresh } = difference;
  const keys = { recorded: answerKey(request, recorded), fresh: answerKey(request, fresh) };
  const id = sha256(keys.recorded + keys.fresh).slice(0, 12);
  const saved: SavedDifference = { ...redactor()(difference), request, id, keys };
  mkdirSync(join(root, DIFFERENCES_FOLDER), { recursive: true });
  writeFileAtomic.sync(fileOf(root, id), JSON.stringify(saved), { fsync: false });
  return id;
}

/** Removes the differences that no run has left since `time`, so that users' data does not outlive its baseline there. */
export function removeDifferencesBefore(root: string, time: number): void {
  const folder = join(root, DIFFERENCES_FOLDER);
  const files = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  for (const file of files)
    if ((statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? time) < time) rmSync(file, { force: true });
}

/** The difference with this id, if a run has left it here. */
export function readDifference(root: string, id: string): SavedDifference | undefined {
  const isHere = /^[\da-f]+$/.test(id) && existsSync(fileOf(root, id));
  return isHere ? JSON.parse(readFileSync(fileOf(root, id), "utf8")) : undefined;
}

/** A difference as a person sees it. */
export function blind(difference: SavedDifference): BlindDifference {
  const { id, step, prompt, conversation } = difference;
  const [first, second] = blindOrder(difference);
  const [a, b] = [difference[first], difference[second]];
  const patches = a.diff || b.diff ? { a: a.diff, b: b.diff } : undefined;
  return { id, step, prompt, a: a.answer, b: b.answer, conversation, patches };
}

/** The choice that a text names, if it names one. */
export function choiceIn(text: string | null): Choice | undefined {
  return CHOICES.find((choice) => choice === text);
}

/** What a choice says of a difference's two answers. */
export function rulingFor(difference: SavedDifference, choice: Choice): NewRuling {
  const { step, request, keys } = difference;
  const shown = blindOrder(difference).map((side) => keys[side]);
  const right = shown.filter((_, at) => choice === "both" || choice === CHOICES[at]);
  return { step, request, right, wrong: shown.filter((key) => !right.includes(key)) };
}

/** The order of two digests is stable, and says nothing of who gave which answer. */
function blindOrder({ keys }: SavedDifference): ["recorded", "fresh"] | ["fresh", "recorded"] {
  return keys.recorded < keys.fresh ? ["recorded", "fresh"] : ["fresh", "recorded"];
}

function fileOf(root: string, id: string): string {
  return join(root, DIFFERENCES_FOLDER, `${id}.json`);
}
