import { expect, test } from "vitest";
import { lacksSecret, redactPatch, restorePatch } from "../../src/secrets/patch-secrets.js";
import { redactor } from "../../src/secrets/secrets.js";

test("a hunk's header keeps its ranges, and loses the line that git cut short", () => {
  const patch = "@@ -4,2 +4,2 @@ login=correct-ho\r\n @@ kept @@ too\n-a\n+b\n";
  expect(redactPatch(patch, ["correct-horse"])).toBe("@@ -4,2 +4,2 @@\n @@ kept @@ too\n-a\n+b\n");
});

test("a secret that a changed file already held is put back, on a line that changed too", () => {
  const secret = "only-in-this-file!";
  const patch = `@@ -1 +1 @@\n-pin=${secret}\n+pin = "${secret}"\n`;
  const stored = redactor([secret])(patch);
  expect(lacksSecret(restorePatch(stored), {})).toBe(true);
  expect(restorePatch(stored, [], [`pin=${secret}\n`])).toBe(patch);
});

test("a mark that an agent copied from its prompt is no lost secret", () => {
  expect(lacksSecret("+Use [redacted:0123abcd]\n", { prompt: "Write: Use [redacted:0123abcd]" })).toBe(false);
});
