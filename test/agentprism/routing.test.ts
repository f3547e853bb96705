import { expect, test } from "vitest";
import { readAgents, readTiers } from "../../src/agentprism/routing.js";
import { folderWith, homeWith } from "../folders.js";
import { run } from "./scripts.js";

const TIERS = ".agentprism/workflows/model-tiers.json";
const SQL = `---
name: sql
description: Use for: slow queries
model: "claude/opus[1m]"
tools: [Read, 'Bash']
disallowedTools:
  - Write
  # and no other
  - Edit
isolation: worktree
---

You tune queries.
`;
const sql = {
  model: "claude/opus[1m]",
  tools: ["Read", "Bash"],
  disallowedTools: ["Write", "Edit"],
  isolation: "worktree",
  prompt: "You tune queries.",
};

test.each([
  ["clean", (text) => text],
  ["with a byte-order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("tiers and definitions are read from files saved %s", (_name, save) => {
  homeWith({ [TIERS]: save(`{\n"tiers": { "small": "claude/haiku" }\n}`) });
  const cwd = folderWith({ ".agentprism/agents/other-name.md": save(SQL) });
  expect([readTiers(), readAgents(cwd)]).toEqual([{ small: "claude/haiku" }, { sql }]);
});

test("the project's definition wins over the home folder's, and a file's name is the default name", () => {
  homeWith({ ".agentprism/agents/a.md": "home a", ".agentprism/agents/b.md": "home b" });
  const agents = readAgents(folderWith({ ".agentprism/agents/a.md": "project a" }));
  expect(agents).toEqual({ a: { prompt: "project a" }, b: { prompt: "home b" } });
});

test("a damaged tier map is named, and stops only a run that uses it", async () => {
  homeWith({ [TIERS]: `{ "small": "claude/haiku" }` });
  expect((await run(`await agent("a")`, { tiers: undefined })).status).toBe("completed");
  expect((await run(`await agent("a", { tier: "small" })`, { tiers: undefined })).reason).toMatch(
    /model-tiers\.json: expected/,
  );
});

test("a run reads the files unless options replace them", async () => {
  homeWith({ [TIERS]: `{ "tiers": { "small": "from/file" } }` });
  const cwd = folderWith({ ".agentprism/agents/sql.md": SQL });
  const body = `await agent("a", { tier: "small" }); await agent("b", { agentType: "sql" });`;
  const models = async (options) => (await run(body, { cwd, ...options })).asked.map(({ model }) => model);
  expect(await models({ tiers: undefined, agents: undefined })).toEqual(["from/file", "claude/opus[1m]"]);
  expect(await models({ tiers: { small: "given" }, agents: {} })).toEqual(["given", undefined]);
});

test("the model is the call's, else its type's, else its tier's, else its phase's, else meta's", async () => {
  const { asked } = await run(
    `await agent("1", { model: "call", agentType: "sql", tier: "small" });
     await agent("2", { agentType: "sql", tier: "small" });
     await agent("3", { tier: "small" });
     await agent("4", { tier: "constructor" });
     await agent("5", { agentType: "constructor" });
     await agent("6", { phase: "plan" });
     phase("Other");
     await agent("7");`,
    {
      meta: { model: "meta", phases: [{ title: "Plan", model: "phase" }] },
      tiers: { small: "tier" },
      agents: { sql },
      mainModel: "main",
    },
  );
  expect(asked.map(({ model }) => model)).toEqual(["call", sql.model, "tier", "main", "phase", "meta", "meta"]);
  expect(asked[1]).toMatchObject({
    instructions: sql.prompt,
    toolNames: sql.tools,
    disallowedToolNames: sql.disallowedTools,
  });
});
