import type { LiveCall } from "./live-call.js";
import type { ReplayCall } from "./replay-report.js";

/** One recorded call, answered afresh, with its row for a `ReplayReport`. */
export type IsolatedCall = LiveCall & { row: ReplayCall };
