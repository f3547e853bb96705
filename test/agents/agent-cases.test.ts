import { expect, test } from "vitest";
import { loadCases } from "../../src/agents/agent-cases.js";
import { interleave } from "../../src/agents/interleave.js";
import { folderWith } from "../folders.js";

const load = (yaml) => loadCases(["."], folderWith({ "a.yaml": yaml }));
const BASE = "- &base { name: base, instruction: Go, trials: 3, expect: &common [noError] }\n";

test("a merge key takes what a case does not set itself", async () => {
  const [, merged] = await load(`${BASE}- { <<: *base, name: own, trials: 2 }`);
  expect(merged).toMatchObject({ name: "own", instruction: "Go", trials: 2, expect: [{ name: "noError()" }] });
});

test("one anchor serves any number of cases, and a list of expectations can be added to", async () => {
  const others = Array.from(
    { length: 500 },
    (_, at) => `- { <<: *base, name: c${at}, expect: [*common, noToolCalls] }`,
  );
  const cases = await load(BASE + others.join("\n"));
  expect([cases.length, cases.at(-1).expect.map(({ name }) => name)]).toEqual([501, ["noError()", "noToolCalls()"]]);
});

test.each(["\n", "\r\n", "\r"])("anchors may stand beside the cases, with the line end %j", async (end) => {
  const lines = ["base: &base", "  expect: [noError]", "cases:", "  - <<: *base", "    name: a", "    instruction: Go"];
  expect(await load(lines.join(end))).toMatchObject([{ name: "a", instruction: "Go" }]);
});

const doubling = (use) => Array.from({ length: 40 }, (_, at) => `- &a${at + 1} ${use(`*a${at}, *a${at}`)}`).join("\n");
test.each([
  [`- &a0 [x]\n${doubling((two) => `[${two}]`)}`, /aliases expand/],
  [`- &a0 { x: 1 }\n${doubling((two) => `{ <<: [${two}] }`)}`, /aliases expand/],
  ["&self { name: a, setup: *self }", /aliases expand/],
  ["{ <<: *missing, name: a }", /a\.yaml: not valid YAML/],
  ["{ trials: 3, cases: [] }", /"trials" beside "cases"/],
  ["{ name: a, instruction: Go, trials: 0, expect: [noError] }", /case "a": trials/],
  ["{ name: a, expect: [noError] }", /case "a": instruction/],
  ["{ name: a, instruction: [{ role: usr, content: Hi }], expect: [noError] }", /instruction\[0\]\.role/],
  ["{ name: a, instruction: [{ role: system, content: Hi }], expect: [noError] }", /a turn of the user's/],
])("a bad case file is refused with its cause: %#", async (yaml, message) => {
  await expect(load(yaml)).rejects.toThrow(message);
});

test("agents take each case together and take turns at going first, for the case's own number of trials", () => {
  const order = interleave(["a", "b", "c"], [{ name: "x" }, { name: "y", trials: 1 }], 2);
  expect(order.map(({ agent, one, trial }) => agent + one.name + trial).join(" ")).toBe(
    "ax1 bx1 cx1 bx2 cx2 ax2 cy1 ay1 by1",
  );
});

const ONE = "name: one\ninstruction: Do it.\n";
test.each([
  [{ "a.yaml": `${ONE}expects: [noError]` }, /a\.yaml: case "one": .*"expects"/],
  [
    { "a.yaml": `${ONE}expect: [{ calledTol: x }]` },
    /a\.yaml: case "one": expect\[0\]: unknown expectation "calledTol"/,
  ],
  [{ "a.yaml": `${ONE}expect: [{ finalTextMatches: "(" }]` }, /a\.yaml: case "one": .*regular expression/],
  [{ "a.yaml": `${ONE}expect: []` }, /a\.yaml: case "one": expect/],
  [
    { "a.yaml": `${ONE}expect: [noError]`, "b.yml": `${ONE}expect: [noError]` },
    /b\.yml: case "one" has the name of one in a\.yaml/,
  ],
  [{ "a.yaml": "name: [" }, /a\.yaml: not valid YAML.*line 1/],
  [{ "a.yaml": "" }, /a\.yaml: the file holds no case/],
  [{ "a.json": "{" }, /a\.json: not valid JSON/],
])("the case files %j fail the load by name", async (files, message) => {
  await expect(loadCases(["."], folderWith(files))).rejects.toThrow(message);
});

test("a folder's case files are found in any letter case", async () => {
  const root = folderWith({ "cases/A.YAML": "{ name: a, instruction: Go, expect: [noError] }" });
  expect(await loadCases(["cases"], root)).toMatchObject([{ name: "a" }]);
});
