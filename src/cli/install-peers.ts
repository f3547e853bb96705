import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";

/**
 * Installs vitest-evals in a project that lacks it, and gives the lines that say so. It accepts neither Vitest 5 nor the
 * AI SDK 7, though it works beside both, so npm needs an override first. Other package managers only warn.
 */
export function installPeers(project: string): string[] {
  const folders = createRequire(join(project, "package.json")).resolve.paths("vitest") ?? [];
  const folderOf = (name: string): string | undefined => folders.find((folder) => existsSync(join(folder, name)));
  const peers = createRequire(import.meta.url)("agentprism-evals/package.json").peerDependencies;
  const missing = Object.keys(peers).filter((name) => !folderOf(name));
  if (missing.length === 0) return [];
  const specs = missing.map((name) => `"${name}@${peers[name]}"`).join(" ");
  const modules = folderOf("agentprism-evals");
  // npm alone leaves this file, and would damage what another package manager has installed.
  if (!modules || !existsSync(join(modules, ".package-lock.json")))
    return [`Add ${specs} to your devDependencies, and install with your package manager.`];

  // In a workspace, an override holds only for what the root itself depends on.
  const cwd = dirname(modules);
  const npm = (command: string): unknown => execSync(`npm ${command}`, { cwd, stdio: ["ignore", 2, 2] });
  npm(`pkg set "overrides.vitest-evals.vitest=${peers.vitest}" "overrides.vitest-evals.ai=>=4"`);
  npm(`install --save-dev --save-exact --include=dev --no-audit --no-fund ${specs}`);
  const manifest = relative(project, join(cwd, "package.json"));
  return [`added ${missing.join(" and ")} to ${manifest}, with an override that keeps your versions of Vitest and ai`];
}
