import { expect, test } from "vitest";
import { run } from "../scripts.js";

test.each([
  [
    "parallel keeps input order, and turns a throw into null",
    `parallel([() => agent("a"), () => 1, () => null.x, () => agent("soft")])`,
    ["re: a", 1, null, null],
  ],
  [
    "parallel rejects on a non-recoverable error",
    `parallel([() => agent("hard")]).catch((e) => [e.code, e instanceof Error])`,
    ["SCHEMA_NONCOMPLIANCE", false],
  ],
  ["parallel rejects what is not a function", "parallel([1]).catch((e) => e.name)", "TypeError"],
  [
    "pipeline passes null on, and a throw ends one item",
    `pipeline(["soft", "a", "b"], (item) => agent(item), (previous, item, index) => item === "b" ? null.x : [previous, item, index])`,
    [[null, "soft", 0], ["re: a", "a", 1], null],
  ],
  [
    "loopUntilDry drops what earlier rounds saw, and stops after two empty rounds in a row",
    `loopUntilDry({ round: (i) => [[1, 1, null], [1], [2], "no list", [2], [3]][i] })`,
    [1, 1, 2],
  ],
  ["loopUntilDry stops at maxRounds", "loopUntilDry({ round: (i) => [i], maxRounds: 3 })", [0, 1, 2]],
  ["retry tries once without until", "retry((i) => i)", 0],
  ["retry stops when until holds", "retry((i) => i, { until: (i) => i === 1 })", 1],
  ["retry gives the last result", "retry((i) => i, { until: () => false })", 2],
  ["retry does not await until", "retry((i) => i, { until: async () => false })", 0],
  [
    "gate feeds the verdict back",
    `gate((feedback, i) => [feedback, i], async ([, i]) => ({ ok: i === 1, feedback: "again" }))`,
    { ok: true, value: ["again", 1], verdict: { ok: true, feedback: "again" }, attempts: 2 },
  ],
  ["gate gives up", "gate((_, i) => i, () => false)", { ok: false, value: 2, verdict: false, attempts: 3 }],
])("%s", async (_name, expression, expected) => {
  expect((await run(`return ${expression};`)).result).toEqual(expected);
});

test("pipeline has no barrier between stages", async () => {
  const { asked } = await run(`await pipeline(["slow", "fast"], (x) => x === "slow" ? agent(x) : x, (x) => agent(x))`);
  expect(asked.map(({ prompt }) => prompt)).toEqual(["slow", "fast", "re: slow"]);
});

test("loopUntilDry keeps what it has at the limit on calls", async () => {
  const body = "return loopUntilDry({ round: async (i) => [await agent(String(i))] })";
  expect((await run(body, { exec: { maxAgents: 2 } })).result).toEqual(["re: 0", "re: 1"]);
});
