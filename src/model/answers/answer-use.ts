import { join } from "node:path";
import { type LogFile, logFile } from "../../data/log-file.js";

/** Which stored answers a run has used. */
export interface AnswerUse {
  /** By folder, the keys of the answers that were looked up or bought. */
  used: Map<string, Set<string>>;
  /** Whether a purchase failed. The same settings may then get further, to answers that this run did not reach. */
  hasFailed: boolean;
}

const logIn = (scratch: string): LogFile<[folder: string, key: string | null]> =>
  logFile(join(scratch, "used-answers.jsonl"));

/** Makes the function with which a store notes, in its run's `scratch` folder, a key that it used or, as `null`, a failure. */
export function useNoter(scratch: string | undefined, folder: string): (key: string | null) => void {
  const log = scratch ? logIn(scratch) : undefined;
  const noted = new Set<string | null>();
  return (key) => {
    if (log && noted.size < noted.add(key).size) log.append([folder, key]);
  };
}

/** What all the stores of a run have noted. */
export function readAnswerUse(scratch: string): AnswerUse {
  const use: AnswerUse = { used: new Map(), hasFailed: false };
  for (const [folder, key] of logIn(scratch).news()) {
    if (key === null) use.hasFailed = true;
    else use.used.set(folder, (use.used.get(folder) ?? new Set<string>()).add(key));
  }
  return use;
}
