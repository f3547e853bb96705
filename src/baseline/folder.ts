import { mapStrings } from "../engine/json.js";

/** Stands for a run's working folder in baselines, stored answers and reports. */
export const FOLDER = "<workflow-folder>";

/** `value` with the path `folder` turned into the placeholder, except where it is only part of another path. */
export function toPortable<T>(value: T, folder: string): T {
  if (folder.length < 2) return value;
  let pattern: RegExp | undefined;
  return mapStrings(value, (text) => {
    if (!text.includes(folder)) return text;
    const literal = folder.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    pattern ??= new RegExp(`(?<=^|[^\\p{L}\\p{N}_.-]|\\\\[nrt])${literal}(?![\\p{L}\\p{N}_-]|\\.[\\p{L}\\p{N}])`, "gu");
    return text.replace(pattern, FOLDER);
  });
}

/** `value` with the placeholder turned into the path `folder`. */
export function toLocal<T>(value: T, folder: string): T {
  return mapStrings(value, (text) => text.replaceAll(FOLDER, () => folder));
}
