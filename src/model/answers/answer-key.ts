import { canonicalJson, sha256 } from "../../data/json.js";
import type { Buyer } from "../money/receipt.js";
import { portableRequest, requestKey } from "../request.js";
import type { RunOptions } from "../runner.js";

/** Which sample of a request an answer is. */
export interface AnswerScope {
  role: Buyer;
  /** Tells apart equal requests that must not share an answer: two baselines', or a judge's rounds. */
  sample: string | ((prompt: string) => string);
  trial: number;
  /** The trial whose answer serves this one too, unless this one has an answer of its own stored. */
  sharedWith?: number;
  /** The baseline's. */
  commit?: string;
}

/** Everything outside the request that an answer depends on. */
interface Circumstances {
  scope: AnswerScope;
  runner: string;
  /** The working folder, which is left out of the key. */
  folder: string;
  /** `Workspace.state()`, for a runner that can see files. */
  files: string | undefined;
}

/** The key of a stored answer. It is part of format 1: any change here orphans what users have paid for. */
export function answerKey(
  prompt: string,
  options: RunOptions,
  { scope, runner, folder, files }: Circumstances,
): string {
  const portable = portableRequest(prompt, options, folder);
  const request = requestKey(portable);
  const { role, trial, commit } = scope;
  const sample = typeof scope.sample === "string" ? scope.sample : scope.sample(portable.prompt);
  const occurrence = options.occurrence ?? 0;
  return sha256(canonicalJson({ request, role, sample, trial, commit, occurrence, runner, files })).slice(0, 32);
}
