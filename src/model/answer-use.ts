import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Which stored answers a run has used. */
export interface AnswerUse {
  /** By folder, the keys of the answers that were looked up or bought. */
  used: Map<string, Set<string>>;
  /** Whether a purchase failed. The same settings may then get further, to answers that this run did not reach. */
  hasFailed: boolean;
}

const FILE = "used-answers.jsonl";

/** Makes the function with which a store notes, in its run's `scratch` folder, a key that it used or, as `null`, a failure. */
export function useNoter(scratch: string | undefined, folder: string): (key: string | null) => void {
  const noted = new Set<string | null>();
  return (key) => {
    if (scratch && noted.size < noted.add(key).size)
      appendFileSync(join(scratch, FILE), `${JSON.stringify([folder, key])}\n`);
  };
}

/** What all the stores of a run have noted. */
export function readAnswerUse(scratch: string): AnswerUse {
  const file = join(scratch, FILE);
  const use: AnswerUse = { used: new Map(), hasFailed: false };
  for (const line of existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []) {
    const [folder, key]: [string, string | null] = JSON.parse(line);
    if (key === null) use.hasFailed = true;
    else use.used.set(folder, (use.used.get(folder) ?? new Set<string>()).add(key));
  }
  return use;
}
