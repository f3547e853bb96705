import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadBaseline } from "../../src/agentprism/load-baseline.js";
import { importCommand } from "../../src/cli/import.js";
import { stepsCommand } from "../../src/cli/steps.js";
import { homeWith } from "../folders.js";
import { exportOf, spansOf, usual } from "../study/support-agent.js";
import { chat, exported, genAi, span, traceId } from "../traces/spans.js";

const FIND = { type: "tool_call", id: "1", name: "find", arguments: { password: "correct-horse-9" } };
const trace = (id, name = "reply") =>
  exported([genAi({ trace: id, parent: 9, output: [FIND] }), span({ trace: id, id: 9, name })]);

function projectWith(files) {
  const root = homeWith(files);
  const out = join(root, "fixtures");
  return {
    out,
    run: (names, flags = {}) =>
      importCommand.run(
        names.map((name) => join(root, name)),
        { out, ...flags },
      ),
    read: (id) => readFileSync(join(out, "shop", `${traceId(id)}.json`), "utf8"),
  };
}

test("a folder of traces becomes baselines without secrets, and the import says what they lack", async () => {
  const { run, read } = projectWith({
    "in/a.jsonl": trace(1),
    "in/more/b.json": trace(2),
    "in/notes.json": '{"a":[1]}',
  });
  const { text } = await run(["in"]);
  expect(text).toMatch(
    /^2 baselines written\.[\s\S]*redacted a secret[\s\S]*reply: 2 calls\n +2 calls untestable: .*tool definitions/,
  );
  expect(text).toMatch(/Passed over 1 file.*notes\.json[\s\S]*personal data/);
  expect(text + read(1)).not.toContain("correct-horse-9");
  expect((await run(["in"])).text).toMatch(/^2 baselines unchanged\./);
});

test("a trace that differs from its baseline replaces it only with --force", async () => {
  const { run, read } = projectWith({ "a.json": trace(1), "b.json": trace(1, "other") });
  await run(["a.json"]);
  expect(await run(["b.json"])).toMatchObject({ exitCode: 1, text: expect.stringContaining("--force") });
  expect(read(1)).toContain('"step": "reply"');
  await run(["b.json"], { force: true });
  expect(read(1)).toContain('"step": "other"');
});

test("a renamed step keeps its name in earlier and later imports", async () => {
  const { run, read } = projectWith({ "a.jsonl": trace(1, "reply (en)"), "b.jsonl": trace(2, "reply (de)") });
  await run(["a.jsonl"]);
  await expect(run([], { rename: ["replay=x"] })).rejects.toThrow(/no trace.*Steps: reply \(en\)/);
  await run([], { rename: ["reply (*)=answer"] });
  expect((await run(["a.jsonl", "b.jsonl"])).json.imported.map(({ status }) => status).sort()).toEqual([
    "unchanged",
    "written",
  ]);
  for (const id of [1, 2])
    expect(JSON.parse(read(id)).calls).toMatchObject([
      { step: "answer", untestable: expect.stringContaining('"answer"') },
    ]);
});

test("the turns of a tool loop are counted as one case, by import and by steps", async () => {
  const { run, out } = projectWith({ "a.jsonl": exportOf([1, 2].flatMap((n) => spansOf(n, usual(n)))) });
  expect((await run(["a.jsonl"])).text).toContain("support: 8 calls (2 cases)");
  expect((await stepsCommand.run([out], {})).json).toMatchObject({ workflows: [{ steps: [{ cases: 2 }] }] });
});

test("names from a trace cannot leave the folder or act on the terminal", async () => {
  const spans = [{ ...chat({ attributes: { "agent.name": "a\u001b[2J\nb" } }), traceId: "../../x" }];
  const { run, out } = projectWith({ "a.jsonl": exported(spans, { service: "../up" }) });
  expect((await run(["a.jsonl"])).text).toContain("a\\u001b[2J b: 1 call");
  expect(readdirSync(join(out, "up"))).toEqual(["x.json"]);
});

test.each([
  [{ "a.jsonl": '{"traces":[]}' }, ["a.jsonl"], /no spans were found/],
  [{ "a.jsonl": exported([span({})]) }, ["a.jsonl"], /no span is a model call/],
  [{ "a.jsonl": exported([chat({ status: { code: 2 } })]) }, ["a.jsonl"], /every model call failed/],
  [{ "a.jsonl": trace(1) }, ["a.jsonl", "b.jsonl"], /b\.jsonl: there is no such file/],
  [{ "a.jsonl": trace(1), "run.json": '{"runId":"1"}' }, ["a.jsonl", "run.json"], /one after the other/],
])("an import with nothing to take says why (%#)", async (files, names, message) => {
  await expect(projectWith(files).run(names)).rejects.toThrow(message);
});

test.each([
  ["a.json", '{"name":"x"}'],
  ["a.csv", "name,age\nx,1\n"],
  ["a.txt", "Hello"],
])("%s, which holds no traces, gets the list of what is read", async (name, text) => {
  const said = await projectWith({ [name]: text })
    .run([name])
    .then(({ text }) => text, String);
  expect(said).toMatch(/Langfuse, LangSmith, Braintrust, Phoenix, Jaeger and Tempo/);
});

test.each(["a.json", "a.jsonl"])("%s, given as a baseline, is to be imported first", async (name) => {
  const root = homeWith({ "a.json": trace(1), "a.jsonl": trace(1) + trace(2) });
  await expect(loadBaseline(join(root, name))).rejects.toThrow(/neither a baseline.*agentprism-evals import.*Langfuse/);
});
