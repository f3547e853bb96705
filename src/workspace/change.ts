import { basename } from "node:path";
import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";

/** The `place` of the checkout in which a run was started. */
export const MAIN = "";
/** The `place` of every file that lies in no checkout. Their paths in a patch start at the root. */
export const OUTSIDE = "/";

const FEW_IGNORED_BYTES = 2 ** 18;
const KINDS = ["files", "ignored", "commit", "head"];

/** One piece of what a call changed. `place` is `MAIN`, `OUTSIDE` or the path of another checkout. */
export type ChangePart = { place: string; patch: string } & (
  | { kind: "files" }
  /** Files that git ignores. The patch adds each of them whole. */
  | { kind: "ignored" }
  /** A commit object's text, with the patch from its first parent. */
  | { kind: "commit"; id: string; text: string }
  | { kind: "head"; id: string; branch?: string }
);

/** A part of a change, with the one file that it is about. `wasThere` marks an ignored file that the run did not make. */
export type FilePart = ChangePart & { file?: string; wasThere?: boolean };

/**
 * A change as it is stored: a git patch of the main checkout's files, and then each other part as a line of `#` and
 * JSON, followed by its patch. No line of a patch starts with `#`.
 */
export function formatChange(parts: ChangePart[]): string {
  const sorts = groupBy(parts, (part) => ("id" in part ? part : `${part.kind} ${part.place}`));
  const texts = [...sorts.values()].map((own) => {
    const { patch: _patch, file: _file, wasThere: _was, ...header } = own[0] as FilePart;
    const patch = own.map((part) => part.patch).join("");
    const isPlain = header.place === MAIN && header.kind === "files";
    return isPlain || !(patch || "id" in header) ? patch : `#${JSON.stringify(header)}\n${patch}`;
  });
  return [...texts.filter((text) => text[0] !== "#"), ...texts.filter((text) => text[0] === "#")].join("");
}

/** The parts of a stored change, in the order in which they apply. */
export function parseChange(change: string): ChangePart[] {
  return change
    .split(/(?<=\n)(?=#)/)
    .filter(Boolean)
    .map((text) => {
      if (!text.startsWith("#")) return { place: MAIN, kind: "files", patch: text };
      const end = text.indexOf("\n");
      return { ...JSON.parse(text.slice(1, end)), patch: text.slice(end + 1) };
    });
}

/** A change without its commits and ignored files: what a person would review. */
export function editsOf(change = ""): string {
  return formatChange(parseChange(change).filter(({ kind }) => kind === "files"));
}

/**
 * The parts of a trial's change that are stored with its answer. Ignored files are mostly caches, so they are kept only
 * where the `recorded` run made some too, or where they are small and the call or its recorded one wrote.
 */
export function worthStoring(parts: FilePart[], recorded: { wrote: boolean; ignored?: boolean }): ChangePart[] {
  const ignored = parts.filter(({ kind, file = "" }) => kind === "ignored" && !isEnvFile(file));
  const wrote = recorded.wrote || parts.some(({ kind }) => kind === "files");
  const isKept = recorded.ignored || (wrote && sum(ignored.map(({ patch }) => patch.length)) <= FEW_IGNORED_BYTES);
  return parts.filter((part) => part.kind !== "ignored" || (isKept && ignored.includes(part)));
}

/** Whether a file is one in which a project keeps its secrets. */
export function isEnvFile(file: string): boolean {
  return /^\.env(\.(?!example$|sample$).*)?$/.test(basename(file));
}

/** The ids of the commits that a change made, the oldest first. */
export function commitsOf(change = ""): string[] {
  return parseChange(change).flatMap((part) => (part.kind === "commit" ? part.id : []));
}

/** Whether `parseChange` can read a text. */
export function isChange(text: string): boolean {
  try {
    return parseChange(text).every(({ place, kind }) => typeof place === "string" && KINDS.includes(kind));
  } catch {
    return false;
  }
}
