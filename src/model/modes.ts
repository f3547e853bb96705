/** By backend, the mode in which its agent may not change files. */
export const READ_ONLY_MODES: ReadonlyMap<string, string> = new Map([
  ["claude", "plan"],
  ["opencode", "plan"],
  ["codex", "read-only"],
]);

/** Whether a mode is one in which an agent may not change files. */
export function isReadOnly(mode: string | undefined): boolean {
  return [...READ_ONLY_MODES.values()].some((known) => known === mode);
}
