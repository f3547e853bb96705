/** Whether the environment asks for a run that calls no model. */
export function isDryRun(): boolean {
  return isSet("AGENTPRISM_EVALS_DRY_RUN");
}

/** Whether a switch in the environment is on. */
export function isSet(variable: string): boolean {
  return !["", "0", "false"].includes(process.env[variable] ?? "");
}
