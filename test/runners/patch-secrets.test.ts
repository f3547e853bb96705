import { expect, test } from "vitest";
import { redactPatch } from "../../src/runners/patch-secrets.js";

test("a hunk's header keeps its ranges, and loses the line that git cut short", () => {
  const patch = "@@ -4,2 +4,2 @@ login=correct-ho\r\n @@ kept @@ too\n-a\n+b\n";
  expect(redactPatch(patch, ["correct-horse"])).toBe("@@ -4,2 +4,2 @@\n @@ kept @@ too\n-a\n+b\n");
});
