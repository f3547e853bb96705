// Real tool calls of gpt-4o on tau-bench's airline tasks (Sierra, MIT). The tools' results and the last answer are simulated.
import { expect, test } from "vitest";
import { canonicalJson } from "../../src/data/json.js";
import { field } from "../../src/scoring/fields/field.js";
import { agentProject } from "../study/agent-project.js";
import { spansOf, thanks } from "../study/support-agent.js";
import { readJsonLines } from "./reference-data.js";

const runs = readJsonLines("public-data/tau-airline-trajectories.jsonl").filter(({ calls }) => calls.length > 0);
const names = new Set<string>(runs.flatMap(({ calls }) => calls.map(({ name }) => name)));
const tools = [...names].map((name) => ({ name, parameters: { type: "object", properties: {} } }));
const oneByOne = (calls, n) => [...calls.map((call) => [call]), thanks(n)];
const recorded = (n) => oneByOne(runs[n - 1].calls, n);

/** The outcome of each recorded run, when the candidate takes the given turns. */
async function outcomesOf(turnsOf) {
  const spans = (n) => spansOf(n, recorded(n), { tools });
  const { run } = await agentProject({ count: runs.length, recorded, spans });
  const fields = { support: { "toolCalls[].arguments": field.exact() } };
  const { finding } = await run(turnsOf, { fields, earlyStop: false, trials: 1, control: false });
  return finding.results.toSorted((a, b) => a.case.localeCompare(b.case)).map(({ outcome }) => outcome);
}

test.each([
  ["as recorded", recorded],
  ["backwards", (n) => oneByOne(runs[n - 1].calls.toReversed(), n)],
  ["all at once", (n) => [runs[n - 1].calls, thanks(n)]],
])("every run passes when its calls are made %s", async (_name, turnsOf) => {
  expect(await outcomesOf(turnsOf)).toEqual(runs.map(() => "pass"));
});

test.each([1, 2, 3])("another run of the task passes only if it makes the same calls (%i)", async (shift) => {
  const otherOf = (one) => {
    const same = runs.filter(({ task }) => task === one.task);
    return same[(same.indexOf(one) + shift) % same.length];
  };
  const callsOf = ({ calls }) => calls.map(canonicalJson).sort().join();
  const expected = runs.map((one) => (callsOf(one) === callsOf(otherOf(one)) ? "pass" : "fail"));
  expect(expected).toContain("fail");
  expect(await outcomesOf((n) => oneByOne(otherOf(runs[n - 1]).calls, n))).toEqual(expected);
});
