import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type Json, sha256 } from "../data/json.js";
import { redactor } from "../secrets/secrets.js";
import { answerKey, type WholeAnswer } from "./rulings.js";

/** Where a run leaves the whole texts of its differences, below the project's root. */
export const DIFFERENCES_FOLDER = ".agentprism-evals/differences";

/** A new answer beside the recorded one. */
export interface Difference {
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
export interface SavedDifference extends Difference {
  id: string;
  keys: { recorded: string; fresh: string };
}

/** Leaves a difference for `review`, and gives its id. Equal answers to one request have one id, whoever gave them. */
export function offerDifference(root: string, difference: Difference): string {
  const { request, recorded, fresh } = difference;
  const keys = { recorded: answerKey(request, recorded), fresh: answerKey(request, fresh) };
  const id = sha256(keys.recorded + keys.fresh).slice(0, 12);
  const saved: SavedDifference = { ...redactor()(difference), request, id, keys };
  mkdirSync(join(root, DIFFERENCES_FOLDER), { recursive: true });
  writeFileAtomic.sync(fileOf(root, id), JSON.stringify(saved), { fsync: false });
  return id;
}

/** The difference with this id, if a run has left it here. */
export function readDifference(root: string, id: string): SavedDifference | undefined {
  const isHere = /^[\da-f]+$/.test(id) && existsSync(fileOf(root, id));
  return isHere ? JSON.parse(readFileSync(fileOf(root, id), "utf8")) : undefined;
}

/** Which answer is shown as A, and which as B. The order of two digests is stable, and says nothing of who gave them. */
export function blindOrder({ keys }: SavedDifference): ["recorded", "fresh"] | ["fresh", "recorded"] {
  return keys.recorded < keys.fresh ? ["recorded", "fresh"] : ["fresh", "recorded"];
}

function fileOf(root: string, id: string): string {
  return join(root, DIFFERENCES_FOLDER, `${id}.json`);
}
