import { basename } from "node:path";
import { groupBy } from "../data/group-by.js";
import { mapStrings } from "../data/json.js";
import { mayWrite, mayWriteNamed, type ToolUse } from "../model/calls/tool-use.js";
import { type ChangePart, formatChange, MAIN, OUTSIDE } from "./change.js";
import type { ChangedFiles } from "./changed-files.js";
import { belowRoot, isWithin, SMALL } from "./paths.js";
import type { FileEvent, SeenPart, WorkPlace } from "./watch-run.js";

/** A run's files: where they were, how they stood at its start, and each change in order. */
export interface FileHistory {
  /** The run's own checkout has the path `MAIN`. */
  places: WorkPlace[];
  /** What the places held beyond their commits. */
  start?: string;
  /** `by` is the index of the call that made it. One without was made by someone else, such as the user. */
  changes: { by?: number; change: string }[];
}

/** What the history says of one call. */
export interface CallFiles {
  /** How many of the history's changes had been made when it began. */
  saw?: number;
  /** It ran in a worktree of its own, which holds only what had been committed. */
  inWorktree?: boolean;
  /** Files changed while it ran beside another call, and it is not known who changed them or what each saw. */
  overlaps?: boolean;
  wrote?: boolean;
  /** For a challenge, how its files differ from those that the recorded call saw. */
  changedFiles?: ChangedFiles;
  untestable?: string;
}

/** A call of the run. */
export interface WatchedCall extends CallFiles {
  index: number;
  prompt: string;
  result?: unknown;
  tools?: ToolUse[];
}

/**
 * Works out who changed what, and notes it on `calls`, which are keyed by their `callId`. `top` is the run's checkout,
 * or its folder outside git. With `silent`, a call that reports no tool may still have written. Gives a reason in place
 * of the history if there is none.
 */
export function fileHistory(
  events: FileEvent[],
  calls: Map<string, WatchedCall>,
  { top, inGit, silent }: { top: string; inGit: boolean; silent: boolean },
): FileHistory | string {
  const lost = events.find((one) => one.event === "lost");
  if (lost) return lost.why;
  const seen = events.filter((one) => one.event === "place");
  if (new Set(seen.map(({ place }) => place.path)).size < seen.length) return "the run was interrupted and resumed";
  if (inGit && seen.some(({ place }) => !place.commit && isWithin(place.path, top)))
    return "a call changed the run's checkout from outside it";
  const stored = (parts: SeenPart[]): string => formatChange(parts.map((part) => placed(part, top)));
  const changes: FileHistory["changes"] = [];
  const leftOut: string[] = [];
  const said = [...calls.values()].map(({ prompt, tools, result }) => [prompt, tools, result]);

  for (const one of events) {
    if (one.event === "left-out") leftOut.push(one.file.replace(/\/$/, ""));
    if (one.event === "began") {
      const call = calls.get(one.call);
      if (!call || call.saw !== undefined) continue;
      Object.assign(call, { saw: changes.length }, one.inWorktree && { inWorktree: true });
      const needed = leftOut.find((file) => names([call.prompt, call.tools], file));
      if (needed)
        call.untestable ??= `it uses ${needed}, which was too large to record. An ignored file or folder is kept up to ${SMALL.text}.`;
    }
    if (one.event !== "changed") continue;
    const running = one.running.flatMap((id) => calls.get(id) ?? []).filter(({ inWorktree }) => !inWorktree);
    const isWanted = ({ own, wasThere, file = "" }: SeenPart): boolean =>
      // An ignored file that was there already may be private, such as a database, and is kept only if a call names it.
      wasThere ? names(said, basename(file)) : !own || running.some(({ tools }) => names(tools, file));
    for (const [author, own] of groupBy(one.parts.filter(isWanted), (part) => authorOf(part, running, silent, top))) {
      const change = stored(author ? own : own.filter(({ kind }) => kind !== "ignored"));
      if (change) changes.push({ by: author?.index, change });
    }
  }
  // A file that was watched before its folder is in the start of both.
  const start = new Map(seen.flatMap(({ parts }) => parts).map((part) => [`${part.place} ${part.file}`, part]));
  const places = seen.map(({ place }) => (place.path === top ? { ...place, path: MAIN } : place));
  return { places, start: stored([...start.values()]) || undefined, changes };
}

/**
 * The call that made a part, among those that were `running`. In a checkout, two calls that could write may have seen
 * each other's work. A report or a build product elsewhere belongs to the one call that wrote to its path.
 */
function authorOf(part: SeenPart, running: WatchedCall[], silent: boolean, top: string): WatchedCall | undefined {
  const { file, kind, place } = part;
  const able = running.filter(({ tools }) => (tools?.length ? tools.some(mayWrite) : silent));
  const naming = file ? running.filter(({ tools }) => names(tools, basename(file))) : [];
  const claims = ({ tools = [], result }: WatchedCall): boolean =>
    !!file && names([tools.filter(mayWriteNamed), kind === "ignored" && result], basename(file));
  const claiming = able.filter(claims);
  const isApart = kind === "ignored" || (place === OUTSIDE && !file?.startsWith(`${belowRoot(top)}/`));
  const authors = isApart && claiming.length > 0 ? claiming : able;
  const isProduct = kind !== "ignored" || claiming.length > 0;
  const author = authors.at(-1);
  if (author && isProduct) {
    for (const call of authors) call.wrote = true;
    for (const call of [...authors, ...naming]) if (call !== author || authors.length > 1) call.overlaps = true;
  }
  return author;
}

/** Whether any text in `value` holds the path. */
export function names(value: unknown, path: string): boolean {
  let found = false;
  mapStrings(value, (text) => {
    found ||= text.replaceAll("\\", "/").includes(path);
    return text;
  });
  return found;
}

/** A part as it is stored. Outside git, the run's own folder was watched as any other, from the root. */
function placed({ file, own: _own, ...part }: SeenPart, top: string): ChangePart {
  const prefix = `${belowRoot(top)}/`;
  if (part.place === top) return { ...part, place: MAIN };
  if (part.place !== OUTSIDE || !file?.startsWith(prefix)) return part;
  const patch = part.patch.replace(/^[\s\S]*?(?=^(@@|GIT binary)|$(?![\s\S]))/m, (header) =>
    header.replaceAll(`a/${prefix}`, "a/").replaceAll(`b/${prefix}`, "b/"),
  );
  return { ...part, place: MAIN, patch };
}
