import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { field } from "../../src/scoring/fields/field.js";
import { substitutionHarness } from "../../src/vitest/harnesses/substitution-harness.js";
import { agentProject } from "./agent-project.js";
import { call, customer, order, refund, spansOf, thanks, usual } from "./support-agent.js";

const atOnce = (n) => [[order(n), customer(n)], [refund(n)], thanks(n)];
const swapped = (n) => [[customer(n)], [order(n)], [refund(n)], thanks(n)];
const trialsOf = ({ finding }) => finding.results;
const resultsSeen = ({ messages = [] }) =>
  messages.flatMap(({ content }) => content).flatMap((part) => (part.type === "toolResult" ? part.content : []));

describe("a tool loop is one case", () => {
  test.each([0, 2, 4])("ten times the refund in one conversation of five is not comparable (%i)", async (which) => {
    const { run } = await agentProject({ count: 40 });
    const { finding } = await run(
      (n) => (n % 5 === which ? usual(n).with(2, [refund(n, { amount: n * 30 })]) : usual(n)),
      { gate: "proven" },
    );
    expect(finding.verdict).toBe("not-comparable");
    expect(finding.results.find(({ outcome }) => outcome === "fail").reason).toMatch(
      /^toolCalls\[2\]\.arguments\.amount: \d+ → \d+0 \(in turn 3, its call of refund matches no recorded call/,
    );
  });

  test.each([
    ["as recorded", usual, 0.1, []],
    ["at once", atOnce, 0.075, ["in another order: it called get_customer before it had the result of get_order"]],
    ["swapped", swapped, 0.1, ["in another order: it called get_customer before it had the result of get_order"]],
  ])("lookups %s are comparable, and cost the turns that they took", async (_name, turns, share, notes) => {
    const { finding } = await (await agentProject()).run(turns);
    expect(finding.verdict).toBe("comparable");
    expect(finding.cost.candidate / finding.cost.baseline).toBeCloseTo(share);
    expect(finding.results[0].notes).toEqual(notes);
  });

  test("a model that leaves the recorded path gets its own turns and thoughts, with the right results", async () => {
    const { calls } = await (await agentProject({ count: 1 })).run(swapped, { control: false });
    const last = calls[calls.findIndex(({ messages }) => messages?.length === 7)];
    expect(resultsSeen(last)).toEqual([
      'get_customer {"customer":501} in turn 2',
      'get_order {"order":1} in turn 1',
      'refund {"order":1,"amount":3} in turn 3',
    ]);
    expect(last.messages[1].thoughts).toEqual([{ kind: "text", text: "Let me look." }]);
  });

  test("a model that follows the recorded path gets its own thoughts too", async () => {
    const { calls } = await (await agentProject({ count: 1 })).run(usual, { control: false });
    const { messages } = calls.find((one) => one.messages?.length === 7);
    expect(messages.flatMap(({ thoughts = [] }) => thoughts)).toEqual(
      Array(3).fill({ kind: "text", text: "Let me look." }),
    );
  });

  test("answers that were bought turn by turn are found, and one call by hand is still one call", async () => {
    const { run, baselines, runnerOf, prices } = await agentProject({ count: 3 });
    await run(usual, { dryRun: true });
    const runner = runnerOf(usual);
    const harness = substitutionHarness({ runner, prices });
    for (const { id, calls } of baselines)
      for (const { index, result } of calls) {
        const input = { baseline: `fixtures/shop/${id}.json`, target: index, model: "sim/small", trial: 1 };
        expect((await harness.run(input)).output).toEqual(result);
      }
    expect(runner.calls).toHaveLength(12);
    const { finding, calls } = await run(usual, { trials: 1 });
    expect(finding.trials.pass).toBe(3);
    expect(calls).toEqual([]);
  });

  test.each([
    ["goes round in circles", (n) => [[order(n)]], 2, /^toolCalls\[1\]: extra .*get_order.*in turn 2/],
    ["answers without refunding", (n) => usual(n).toSpliced(2, 1), 3, /^toolCalls\[2\]: missing .*refund.*left out/],
    ["refunds twice", (n) => usual(n).toSpliced(2, 0, [refund(n)]), 4, /^toolCalls\[3\]: extra .*refund/],
  ])("a model that %s is stopped, fails and saves nothing", async (_name, turns, taken, reason) => {
    const { finding, bought } = await (await agentProject({ count: 8 })).run(turns);
    expect(finding.verdict).toBe("not-comparable");
    expect(finding.results[0].reason).toMatch(reason);
    expect(bought["sim/small"]).toBe(taken * finding.results.length);
    expect(finding.cost.delta).toBe(0);
  });

  test("a wrong last answer fails a conversation whose calls are right", async () => {
    const { finding } = await (await agentProject({ count: 8 })).run((n) => atOnce(n).with(-1, "Go away now"));
    expect(finding).toMatchObject({ verdict: "not-comparable", results: { 0: { fault: "judged" } } });
  });

  test("a refund before the lookups is a note, and fails under field.ordered()", async () => {
    const { run } = await agentProject({ count: 8 });
    const hasty = (n) => [[refund(n)], [order(n)], [customer(n)], thanks(n)];
    expect(trialsOf(await run(hasty))[0]).toMatchObject({
      outcome: "pass",
      notes: expect.arrayContaining(["in another order: it called refund before it had the result of get_order"]),
    });
    const fields = { support: { toolCalls: field.ordered() } };
    expect((await run(hasty, { fields })).finding.verdict).toBe("not-comparable");
    expect((await run(usual, { fields, mode: "off" })).finding.verdict).toBe("promising");
  });

  test("a call that was recorded twice gets its results in turn", async () => {
    const recorded = (n) => [[order(n)], [order(n)], [customer(n)], thanks(n)];
    const { run } = await agentProject({ count: 1, recorded });
    const { calls, finding } = await run((n) => [[customer(n)], [order(n)], [order(n)], thanks(n)]);
    const last = calls.find(({ messages }) => messages?.length === 7);
    expect(resultsSeen(last).map((text) => text.slice(-6))).toEqual(["turn 3", "turn 1", "turn 2"]);
    expect(finding.trials.fail).toBe(0);
  });

  test("free text in an argument goes to the most alike recorded call, and then to the judge", async () => {
    const search = (query) => [call("search", { query })];
    const recorded = (n) => [search(`thank ${n} policy`), search(`thank ${n} shipping times`), thanks(n)];
    const { run } = await agentProject({ count: 8, recorded });
    const good = await run((n) => [search(`thank ${n} times of shipping`), search(`thank ${n} the policy`), thanks(n)]);
    expect(good.finding.verdict).toBe("promising");
    expect(resultsSeen(good.calls.find(({ messages }) => messages?.length === 3))[0]).toContain("shipping times");
    const bad = await run((n) => recorded(n).with(0, search("Go away now")), { mode: "off" });
    expect(bad.finding).toMatchObject({ verdict: "not-comparable", results: { 0: { fault: "judged" } } });
  });

  test("the user's fields decide which arguments match", async () => {
    const { run } = await agentProject({ count: 8 });
    const near = (n) => atOnce(n).with(1, [refund(n, { amount: n * 3 + 0.5 })]);
    const fields = { support: { "toolCalls[].arguments.amount": field.number({ tolerance: 1 }) } };
    expect((await run(near, { fields })).finding.verdict).toBe("promising");
    expect((await run(near)).finding.verdict).toBe("not-comparable");
  });

  test("a key that is new each time is loosened, and the turns after it still count", async () => {
    const keyed = (n) => usual(n).with(2, [refund(n, { key: randomUUID() })]);
    const { run } = await agentProject({ recorded: keyed });
    expect((await run(keyed)).finding.verdict).toBe("comparable");
    const rude = await run((n) => keyed(n).with(-1, "Go away now"), { mode: "off" });
    expect(rude.finding.verdict).toBe("not-comparable");
  });

  test("a tool that is seldom called must not be missed", async () => {
    const recorded = (n) => (n % 20 === 0 ? usual(n).with(2, [call("escalate", { order: n })]) : usual(n));
    const { run } = await agentProject({ count: 60, recorded });
    expect((await run(recorded)).finding.verdict).toBe("comparable");
    const { finding } = await run(usual, { mode: "off" });
    expect(finding.verdict).not.toMatch(/^(comparable|promising)$/);
    expect(JSON.stringify(finding.cause)).toContain("escalate");
  });

  test("a loop that ends in a tool call is played up to that call", async () => {
    const { run } = await agentProject({ count: 8, recorded: (n) => usual(n).slice(0, 3) });
    const { finding, bought } = await run(atOnce);
    expect(finding.verdict).toBe("promising");
    expect(bought["sim/small"]).toBe(2 * finding.results.length);
    const hasty = await run((n) => [[refund(n)], [order(n)], [customer(n)]], { mode: "off" });
    expect(hasty.finding.verdict).toBe("not-comparable");
  });

  test("what the user said between two calls must be heard before the second", async () => {
    const recorded = (n) => [[order(n)], [customer(n)], { user: "Yes, go on." }, [refund(n)], thanks(n)];
    const { run } = await agentProject({ count: 8, recorded });
    const good = await run(atOnce);
    expect(good.finding.verdict).toBe("promising");
    expect(good.calls.find(({ messages }) => messages?.length === 4).messages[3].content[0].text).toBe("Yes, go on.");
    const hasty = await run((n) => [[order(n), customer(n), refund(n)], thanks(n)], { mode: "off" });
    expect(hasty.finding.verdict).toBe("not-comparable");
  });

  test("copies of one conversation are one input, whatever ids their calls have", async () => {
    const { run } = await agentProject({ spans: (trace) => spansOf(trace % 3, usual(trace % 3), { trace }) });
    expect((await run(usual)).finding).toMatchObject({ verdict: "promising", inputs: 3 });
  });

  test("the user's own judges see every turn", async () => {
    const { run } = await agentProject({ count: 8 });
    const refusing = (name) => ({
      name: "policy",
      assess: ({ output }) => ({ score: output.toolCalls?.some((one) => one.name === name) ? 0 : 1 }),
    });
    expect((await run(atOnce, { judges: [refusing("escalate")] })).finding.verdict).toBe("promising");
    expect((await run(atOnce, { judges: [refusing("get_customer")] })).finding.trials).toMatchObject({
      pass: 0,
      fail: 32,
    });
  });

  test("without a price for the recorded model, a run costs the candidate one conversation", async () => {
    const spans = (n) => spansOf(n, usual(n), { body: () => ({ model: "unlisted" }) });
    const { finding } = await (await agentProject({ count: 8, spans })).run(usual);
    expect(finding.cost.baseline).toBeNull();
    expect(finding.cost.candidate).toBeCloseTo(4 * 110e-6, 6);
  });

  test("the estimate counts every turn", async () => {
    const { run } = await agentProject({ count: 8 });
    await expect(
      run(usual, { judge: undefined, fields: { support: { "": field.exact() } }, budget: { usd: 0.002 } }),
    ).rejects.toThrow(/estimated at \$0\.00352/);
  });
});
