import { resolve } from "node:path";
import { mapStrings } from "./json.js";

/** Stands for a run's working folder in baselines, stored answers and reports. */
export const FOLDER = "<workflow-folder>";

const STARTS_A_PATH = /(^|[^\p{L}\p{N}_.-]|\\[nrt])$/u;
const GOES_ON = /^([\p{L}\p{N}_-]|\.[\p{L}\p{N}])/u;

/** `value` with the path `folder` turned into the placeholder, except where it is only part of another path. */
export function toPortable<T>(value: T, folder: string, placeholder = FOLDER): T {
  if (folder.length < 2) return value;
  return mapStrings(value, (text) =>
    !text.includes(folder)
      ? text
      : text.replaceAll(folder, (path, at: number) => {
          const end = at + path.length;
          const isWhole =
            STARTS_A_PATH.test(text.slice(Math.max(at - 2, 0), at)) && !GOES_ON.test(text.slice(end, end + 3));
          return isWhole ? placeholder : path;
        }),
  );
}

/** `value` with the placeholder turned into the path `folder`. */
export function toLocal<T>(value: T, folder: string): T {
  return mapStrings(value, (text) => (text.includes(FOLDER) ? text.replaceAll(FOLDER, () => folder) : text));
}

/** Like `toPortable`, for a folder that is `below` its repository's top level. Other paths there go through it too. */
export function toPortableInRepository<T>(value: T, folder: string, below: string | undefined): T {
  if (!below) return toPortable(value, folder);
  const up = below.replace(/[^\\/]+/g, "..");
  return toPortable(toPortable(value, folder), resolve(folder, up), `${FOLDER}/${up}`);
}
