/**
 * Changes `process` until the returned function is called. `apply` returns what undoes the change. Those who need one
 * change at the same time share it, and the last of them undoes it.
 */
export function patchProcess(name: string, apply: () => () => void): () => void {
  const key = Symbol.for(`agentprism-evals.${name}`);
  const patch: { users: number; undo(): void } = Reflect.get(process, key) ?? { users: 0, undo: apply() };
  Reflect.set(process, key, patch);
  patch.users++;
  return () => {
    if (--patch.users > 0) return;
    Reflect.deleteProperty(process, key);
    patch.undo();
  };
}
