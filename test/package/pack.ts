import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { REPOSITORY } from "../project.js";

/** Packs the package once for all the tests. */
export default function pack({ provide }) {
  const folder = mkdtempSync(join(tmpdir(), "evals-tarball-"));
  const args = ["pack", "--json", "--silent", "--pack-destination", folder];
  const [{ filename, files }] = JSON.parse(execFileSync("npm", args, { cwd: REPOSITORY, encoding: "utf8" }));
  provide("packed", { tarball: join(folder, filename), files: files.map(({ path }) => path) });
  return () => rmSync(folder, { recursive: true, force: true });
}
