import type { JsonObject } from "../engine/json.js";

/** What answers in place of the recorded model. Without `model`, the recorded model answers again. */
export interface Candidate {
  model?: string;
  mode?: string;
  configOptions?: JsonObject;
}
