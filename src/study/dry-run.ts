/** Whether the environment asks for a run that calls no model. */
export function isDryRun(): boolean {
  return !["", "0", "false"].includes(process.env.AGENTPRISM_EVALS_DRY_RUN ?? "");
}
