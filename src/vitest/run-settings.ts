import { inject } from "vitest";
import type { RunSettings } from "../study/context.js";
import { DEFAULTS } from "./meta.js";

/** The project's root and the run's limits: the plugin's, or the defaults without it. */
export function runSettings(): RunSettings {
  return inject("agentprismEvals") ?? { ...DEFAULTS, root: process.cwd() };
}
