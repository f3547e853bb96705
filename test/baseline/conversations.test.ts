import { expect, test } from "vitest";
import { conversationsIn } from "../../src/baseline/conversations.js";
import { exportOf, order, refund, spansOf, thanks, usual } from "../study/support-agent.js";
import { importOf } from "../traces/import-of.js";

async function indexesIn(spans, change = (calls) => calls) {
  const [{ calls }] = (await importOf(exportOf(spans))).baselines;
  return conversationsIn(change(calls)).map((turns) => turns.map(({ call }) => call.index).join(""));
}

test("each answer in text ends a conversation", async () => {
  const turns = [[order(1)], "Shall I?", { user: "Yes" }, [refund(1)], thanks(1), { user: "Bye" }, "Bye."];
  expect(await indexesIn(spansOf(1, turns))).toEqual(["01", "23", "4"]);
});

test("conversations that ran side by side stay apart, even if they make the same calls", async () => {
  const both = [1, 2].flatMap((n) => spansOf(n, usual(7), { trace: 1, first: n + 1, every: 2 }));
  expect(await indexesIn(both)).toEqual(["0246", "1357"]);
});

test("a system prompt may change from turn to turn", async () => {
  const body = (at) => ({ system: `You handle refunds. You have ${9 - at} turns left.` });
  expect(await indexesIn(spansOf(1, usual(1), { body }))).toEqual(["0123"]);
});

test("a history that the app trims does not part a conversation", async () => {
  const trim = (calls) =>
    calls.map((call) => ({ ...call, options: { ...call.options, messages: call.options.messages?.slice(-2) } }));
  expect(await indexesIn(spansOf(1, usual(1)), trim)).toEqual(["0123"]);
});

test.each([
  ["another model", (call) => ({ ...call, options: { ...call.options, model: "openai/o3" } }), ["01", "2", "3"]],
  ["another step", (call) => ({ ...call, step: "refunder" }), ["01", "2", "3"]],
  ["a turn that cannot be tested", (call) => ({ ...call, untestable: "it was cut short." }), ["01", "2", "3"]],
  ["a turn that the trace lacks", () => [], ["01", "3"]],
])("%s parts a conversation", async (_name, change, expected) => {
  const third = (calls) => calls.flatMap((call) => (call.index === 2 ? change(call) : call));
  expect(await indexesIn(spansOf(1, usual(1)), third)).toEqual(expected);
});
