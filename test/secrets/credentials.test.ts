import { expect, test } from "vitest";
import { redactBaseline } from "../../src/baseline/save-baseline.js";
import { recordBaseline } from "../../src/core.js";
import { credentialsIn } from "../../src/secrets/credentials.js";
import { simulated } from "../simulated.js";

test.each([
  [{ password: "hunter2" }],
  [{ user: { apiKeys: ["hunter2"] } }],
  [{ headers: [{ name: "Authorization", value: "Bearer hunter2" }] }],
  [{ args: ["--api-key", "hunter2", "--port", "8080a0"] }],
  [{ args: ["--token=hunter2", "index2.js"] }],
  [{ url: "https://example.test/mcp?page=abc123&api_key=hunter2#top" }],
  [{ url: "postgres://app:hunter2@localhost/app" }],
  ['{"password":"hunter2"}'],
])("%j names a credential", (value) => {
  expect(credentialsIn(value)).toEqual(["hunter2"]);
});

test.each([
  [{ token: "ethereum" }],
  [{ tokens: ["self-driving"] }],
  [{ nextPageToken: "CgwI4v3" }],
  [{ password: "pass" }],
  [{ args: ["--no-secret", "--verbose"] }],
  [{ url: "postgres://postgres:postgres@localhost/app" }],
  [{ code: "const token=readToken(2);" }],
  ["{ not JSON"],
])("%j names none", (value) => {
  expect(credentialsIn(value)).toEqual([]);
});

test("a baseline whose script redaction breaks says why it cannot be rerun", async () => {
  const script = 'export const meta = { name: "w", description: "d" }; const postgres = 1; return agent("Go")';
  const baseline = await recordBaseline(script, { runner: simulated(), args: { password: "postgres" } });
  expect(redactBaseline(baseline).unreplayable).toMatch(/credential is also a word of its script/);
});
