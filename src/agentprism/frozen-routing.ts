import type { BaselineCall } from "../baseline/baseline.js";
import type { Routing } from "../baseline/run-settings.js";
import { readAgents, readTiers } from "./routing.js";

/** The entries of a tier map (default: the user's) that `calls` asked for. */
export function tiersUsed(calls: BaselineCall[], tiers: Routing["tiers"]): Routing["tiers"] {
  const names = new Set(calls.flatMap(({ options }) => options.tier ?? []));
  if (names.size === 0) return undefined;
  return Object.fromEntries(Object.entries(tiers ?? readTiers()).filter(([name]) => names.has(name)));
}

/** The agent definitions (default: those that a run in `cwd` sees) that a run's scripts and arguments name. */
export function agentsUsed(sources: unknown, agents: Routing["agents"], cwd: string): Routing["agents"] {
  const text = JSON.stringify(sources);
  if (!text.includes("agentType")) return undefined;
  return Object.fromEntries(Object.entries(agents ?? readAgents(cwd)).filter(([name]) => text.includes(name)));
}
