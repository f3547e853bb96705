import type { Json } from "../engine/json.js";
import type { HistoryEntry, Usage } from "../engine/runner.js";

/** Why there is no answer: the model answered badly (`fault`), or something that says nothing about it (`error`). */
export interface Failure {
  outcome: "fault" | "error";
  /** The runner's own error code. */
  code: string;
  message: string;
}

/** How a live call ended, and what it took. The working folder is the placeholder throughout. */
export type LiveCall = ({ outcome: "answered"; answer: Json } | Failure) & {
  usage?: Usage;
  history?: HistoryEntry[];
  /** What the call changed in its workspace, as a git patch. */
  diff?: string;
  durationMs: number;
};
