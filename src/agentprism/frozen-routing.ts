import type { BaselineCall } from "../baseline/baseline.js";
import type { Routing } from "../baseline/run-settings.js";
import { mayUseOption, type RunSources, textsOf } from "../baseline/script-facts.js";
import { readAgents, readTiers } from "./routing.js";

/** The entries of a tier map (default: the user's) that `calls` asked for. */
export function tiersUsed(calls: BaselineCall[], tiers: Routing["tiers"]): Routing["tiers"] {
  const names = new Set(calls.flatMap(({ options }) => options.tier ?? []));
  if (names.size === 0) return undefined;
  return Object.fromEntries(Object.entries(tiers ?? readTiers()).filter(([name]) => names.has(name)));
}

/** The agent definitions (default: those that a run in `cwd` sees) that a run's scripts and arguments name. */
export function agentsUsed(
  [script, workflows, args]: [script: string, workflows?: RunSources["workflows"], args?: unknown],
  agents: Routing["agents"],
  cwd: string,
): Routing["agents"] {
  if (!mayUseOption({ script, workflows, args }, "agentType")) return undefined;
  const texts = textsOf({ script, workflows, args });
  const isNamed = (name: string): boolean => texts.some((text) => text.includes(name));
  return Object.fromEntries(Object.entries(agents ?? readAgents(cwd)).filter(([name]) => isNamed(name)));
}

/** The routing of a changed script: the recorded tiers and today's others, and today's agent types. */
export function routingFor(
  today: RunSources & { script: string },
  recorded: Routing | undefined,
  root: string,
): Routing {
  const tiers = { ...(mayUseOption(today, "tier") && readTiers()), ...recorded?.tiers };
  const agents = { ...recorded?.agents, ...agentsUsed([today.script, today.workflows, today.args], undefined, root) };
  return { ...recorded, tiers, agents };
}
