import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { ACTIVE } from "../plain-text.js";
import { controls } from "./browser/controls.js";
import { conversation } from "./browser/conversation.js";
import { dialog } from "./browser/dialog.js";
import { differences } from "./browser/differences.js";
import { elements } from "./browser/elements.js";
import { navigation } from "./browser/navigation.js";
import { trials } from "./browser/trials.js";
import { views } from "./browser/views.js";

const REPORT = `const all = (${views})(dom, drawn);
(${controls})(dom); (${navigation})(dom, all); (${dialog})(dom, drawn, all);`;

/**
 * The page's one script: the browser build of the `diff` package under its licence, then our own. Each file in
 * `browser/` is one function, whose compiled text goes into the page. It may therefore use only its parameters and the
 * browser's globals, and import nothing but types. `start` sets the page going, with the parts that pages share.
 */
export function pageScript(start = REPORT): string {
  const folder = dirname(createRequire(import.meta.url).resolve("diff/package.json"));
  const read = (file: string): string => readFileSync(join(folder, file), "utf8");
  const own = `const dom = (${elements})(${ACTIVE});
const sides = (${differences})(dom, Diff), turns = (${conversation})(dom), drawn = (${trials})(dom, sides, turns);
${start}`;
  // The browser checks the script's digest after it has made every line end a line feed.
  return `/* jsdiff\n${read("LICENSE")}*/\n${read("dist/diff.min.js")}\n;{${own}}`.replaceAll("\r\n", "\n");
}
