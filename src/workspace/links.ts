import { statSync } from "node:fs";
import { rm, symlink } from "node:fs/promises";
import { join, relative } from "node:path";
import { git } from "./git.js";
import type { Outside } from "./outside.js";
import { isWithin, mayStandIn, smallFiles } from "./paths.js";
import type { Link } from "./repository.js";

/**
 * Points a copy's absolute links at the copy, or at stand-ins, so that an agent cannot write through them to real files.
 * A link to something that is too large to copy stays as it is.
 */
export async function redirectLinks(
  links: Link[],
  copy: { top: string; checkout: string },
  outside: Outside,
): Promise<void> {
  const { top, checkout } = copy;
  for (const { path, target } of links) {
    const isInside = isWithin(target, checkout);
    if (!isInside) {
      const files = mayStandIn(target) && (await smallFiles(target));
      if (!files) continue;
      const isFolder = statSync(target, { throwIfNoEntry: false })?.isDirectory();
      await outside.add(target, { files: [...files.keys()], isFolder });
    }
    await rm(join(top, path));
    await symlink(isInside ? join(top, relative(checkout, target)) : outside.pathOf(target), join(top, path));
    // The agent's own git must not see a change that it did not make.
    await git(top, ["update-index", "--skip-worktree", "--", path]);
  }
}
