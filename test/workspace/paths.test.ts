import { expect, test } from "vitest";
import { realPathsIn } from "../../src/workspace/paths.js";
import { folderWith, homeWith } from "../folders.js";

test.each([
  ["Write to @/notes/new.md.", "@/notes/new.md"],
  ["Read `@/my notes/a b.md`, then stop", "@/my notes/a b.md"],
  ["Everything (in @) is yours", "@"],
  ['{"out":"@/review-1.md"}', "@/review-1.md"],
  ["Use @/review-<lens>.md", "@/review-"],
])("the path in %s is found, spaces and all", (text, path) => {
  const folder = folderWith({ "my notes/a b.md": "" });
  expect(realPathsIn(text.replace("@", folder))).toEqual([path.replace("@", folder)]);
});

test("a path from the home folder is found as it is written", () => {
  homeWith();
  expect(realPathsIn("Save ~/reviews/one.md")).toEqual(["~/reviews/one.md"]);
});

test("routes, addresses, relative paths and the system's files are no paths to stand in for", () => {
  const text =
    "GET /api/users, /home/page, https://a.test/tmp/x, src/tmp/a.ts, /dev/null, /usr/bin/env, /tmp, <workflow-folder>/tmp/a";
  expect(realPathsIn(text)).toEqual([]);
});
