import { homedir } from "node:os";
import { join } from "node:path";

/** The root of AgentPrism's store. */
export function storeRoot(root?: string): string {
  return root ?? (process.env.AGENTPRISM_PERSISTENCE_ROOT || join(homedir(), ".agentprism", "workflows"));
}
