import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type MetSecrets, restorePatch } from "../secrets/patch-secrets.js";
import { git } from "./git.js";

/** Names a state of a folder's files, less those that its `.gitignore` leaves out. */
export type Snapshot = string;

/** Tracks a folder's files from a git directory outside it, so nothing that an agent does with git can hide a change. */
interface Snapshots {
  take(): Promise<Snapshot>;
  /** A git patch, binary files included; empty if nothing changed. */
  diff(from: Snapshot, to: Snapshot): Promise<string>;
  /** `secrets` are those that were redacted in it by name. */
  apply(patch: string, secrets: string[], met: MetSecrets): Promise<void>;
  restore(snapshot: Snapshot): Promise<void>;
}

const NO_FILES = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const BYTE_FOR_BYTE = "* -text -eol -filter -ident -working-tree-encoding !diff\n";

/** Snapshots of `folder`, kept in `store`. Git is not run for as long as the folder is empty. */
export function snapshotsOf(folder: string, store: string): Snapshots {
  let started: Promise<void> | undefined;
  const tracker = (args: string[], input?: string): Promise<Buffer> =>
    git(folder, [`--git-dir=${store}`, `--work-tree=${folder}`, "-c", "core.looseCompression=0", ...args], { input });

  async function start(): Promise<void> {
    await git(folder, ["init", "--quiet", "--bare", "--template=", "--object-format=sha1", store]);
    await mkdir(join(store, "info"));
    await writeFile(join(store, "info", "attributes"), BYTE_FOR_BYTE);
    if (!existsSync(join(folder, ".git"))) return;
    const trackedButIgnored = await git(folder, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
    const input = trackedButIgnored.toString();
    if (input) await tracker(["update-index", "--add", "--remove", "-z", "--stdin"], input);
  }

  async function run(args: string[], input?: string): Promise<Buffer> {
    started ??= start();
    await started;
    return tracker(args, input);
  }

  async function take(): Promise<Snapshot> {
    await mkdir(folder, { recursive: true });
    if (!started && (await readdir(folder)).length === 0) return NO_FILES;
    await run(["add", "--all"]);
    return (await run(["write-tree"])).toString().trim();
  }

  async function diff(from: Snapshot, to: Snapshot): Promise<string> {
    if (from === to) return "";
    const args = ["-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--binary", from, to];
    const patch = await run(args);
    if (isUtf8(patch)) return patch.toString();
    // A patch is kept as text, so a file in another encoding goes in as a binary one.
    const binary = byFile(await run(["-c", "diff.default.binary=true", ...args]));
    return byFile(patch)
      .map((part, index) => (isUtf8(part) ? part : binary[index]))
      .join("");
  }

  async function apply(patch: string, secrets: string[], met: MetSecrets): Promise<void> {
    let whole = patch;
    if (patch.includes("[redacted:")) {
      const rows = (await run(["apply", "--numstat", "-z"], patch)).toString().split("\0").filter(Boolean);
      const files = rows.map((row) => join(folder, row.replace(/^\S+\t\S+\t/, "")));
      const originals = await Promise.all(files.map((file) => readFile(file, "utf8").catch(() => "")));
      whole = restorePatch(patch, secrets, originals, met);
    }
    await run(["apply", "--whitespace=nowarn"], whole);
  }

  async function restore(snapshot: Snapshot): Promise<void> {
    if ((await take()) !== snapshot) await run(["read-tree", "--reset", "-u", snapshot]);
  }

  return { take, diff, apply, restore };
}

function byFile(patch: Buffer): Buffer[] {
  const parts = patch.toString("latin1").split(/(?<=\n)(?=diff --git )/);
  return parts.map((part) => Buffer.from(part, "latin1"));
}
