import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { signalsOf } from "../../src/cascade/rules.js";
import { cascadeRunner } from "../../src/cascade.js";
import { USAGE } from "../simulated.js";

const schema = {
  type: "object",
  properties: { kind: { enum: ["bug", "billing"] }, why: { type: "string" }, score: { type: "number" } },
  required: ["kind"],
};
const policyWith = (keep) => ({
  format: 1,
  step: "classify",
  recorded: "sim/big",
  first: { model: "sim/small" },
  keep,
  timeoutMs: 10_000,
});
const ALWAYS = policyWith({ rule: "small", atMost: 100 });

/** Makes one call, in which each model gives its entry of `answers`, or what that function does. */
async function call(policy, answers, { prompt = "Ticket 1", timeoutMs = undefined, ...options } = {}) {
  const [models, decisions, usages] = [[], [], []];
  const run = async (_, asked) => {
    models.push(asked.model);
    asked.onUsage?.(USAGE);
    const given = { big: { kind: "billing" }, ...answers }[asked.model.slice(4)];
    return typeof given === "function" ? given(asked) : given;
  };
  const runner = cascadeRunner(policy, { run }, { timeoutMs, onDecision: (one) => decisions.push(one) });
  const onUsage = (usage) => usages.push(usage.total);
  const answer = await runner.run(prompt, { label: "classify:7", model: "sim/big", schema, onUsage, ...options });
  return { answer, models, decisions, usages };
}

const sure = (logprob) => (asked) => {
  if (asked.logprobs) asked.onLogprobs([{ token: "bug", logprob }]);
  return { kind: "bug" };
};

test.for([
  ["confident", { atLeast: -0.1 }, [{ small: sure(-0.1) }], [{ small: sure(-0.2) }]],
  ["confident", { atLeast: -0.1 }, [{ small: sure(0) }], [{ small: { kind: "bug" } }]],
  ["small", { atMost: 8 }, [{ small: { kind: "bug" } }], [{}, { prompt: "Ticket 10" }]],
  ["outcome", { field: "kind", values: ["bug"] }, [{ small: { kind: "bug" } }], [{ small: { kind: "billing" } }]],
  [
    "agreed",
    { second: { model: "sim/other" } },
    [{ small: { kind: "bug", why: "It is broken" }, other: { kind: "bug", why: "It crashed today" } }],
    [{ small: { kind: "bug" }, other: { kind: "billing" } }],
  ],
])("the rule %s keeps one answer, and passes another call on", async ([rule, terms, keeping, passing]) => {
  const policy = policyWith({ rule, ...terms });
  const [kept, passed] = [await call(policy, ...keeping), await call(policy, ...passing)];
  expect(kept).toMatchObject({
    answer: { kind: "bug" },
    decisions: [{ step: "classify", kept: true, reason: "rule" }],
  });
  expect(kept.models).not.toContain("sim/big");
  expect(passed).toMatchObject({ answer: { kind: "billing" }, decisions: [{ kept: false, reason: "rule" }] });
  expect([passed.models.at(-1), passed.usages]).toEqual(["sim/big", [passed.models.length * USAGE.total]]);
});

test.for([
  ["throws", () => Promise.reject(new Error("down")), "failed"],
  ["breaks the schema", { kind: "other" }, "failed"],
  ["is replaced by its backend", (asked) => asked.onModelFallback("sim/small") && { kind: "bug" }, "failed"],
  ["hangs, and heeds no signal", () => new Promise(() => {}), "timed-out"],
])("the recorded model answers when the cheap one %s", async ([, small, reason]) => {
  const { answer, decisions } = await call(ALWAYS, { small }, { timeoutMs: reason === "failed" ? undefined : 20 });
  expect([answer, decisions]).toMatchObject([{ kind: "billing" }, [{ kept: false, reason }]]);
});

test("a call that is aborted does not go on to the recorded model", async () => {
  const stop = new AbortController();
  const small = () => new Promise(() => stop.abort(new Error("stopped")));
  const big = () => expect.unreachable();
  await expect(call(ALWAYS, { small, big }, { signal: stop.signal })).rejects.toThrow("stopped");
});

test.for([{ label: "reply" }, { model: "sim/mid" }])("a call with %o is left alone", async (options) => {
  const { models, decisions } = await call(ALWAYS, {}, options);
  expect([models, decisions]).toEqual([[options.model ?? "sim/big"], []]);
});

test("the runner keeps its other members, and a callback that throws changes nothing", async () => {
  class Runner {
    #state = "open";
    run = async () => "Done";
    state() {
      return this.#state;
    }
  }
  const runner = cascadeRunner(ALWAYS, new Runner(), { onDecision: () => Promise.reject(new Error("no metrics")) });
  expect([await runner.run("Hi", { label: "classify", model: "sim/big" }), runner.state()]).toEqual(["Done", "open"]);
});

test("doubt about the wording of prose, or about an ignored field, is no doubt about the answer", () => {
  const pieces = { '{"why":"': 0, "It is": -3, ' so",': -1, '"score":': 0, 71: -4, ',"kind":"': 0, bug: -0.2, '"}': 0 };
  const order = ['{"why":"', "It is", ' so",', '"score":', "71", ',"kind":"', "bug", '"}'];
  const tokens = order.map((token) => ({ token, logprob: pieces[token] }));
  const confidence = (fields) => signalsOf(JSON.parse(order.join("")), tokens, { schema, fields }).confidence;
  expect([confidence({}), confidence({ score: { kind: "ignore" } })]).toEqual([-4, -0.2]);
});

test.for([
  ["a key or a brace", ["{", ' "', "kind", '":', ' "', "bug", '"', "}"], [-2, -2, -3, -2, 0, -0.5, -2, -2], -0.5],
  ["a value that shares a token with its key", ['{"kind', '":null', "}"], [-3, -1, -2], -1],
  ["the choice of a string over null", ['{"kind":', '"', "bug", '"}'], [0, -0.7, 0, 0], -0.7],
  ["the end of a list", ['{"kind":', "[", "]}"], [0, 0, -0.6], -0.6],
])("only doubt about values counts: %s", ([, pieces, logprobs, least]) => {
  const tokens = pieces.map((token, at) => ({ token, logprob: logprobs[at] }));
  expect(signalsOf(JSON.parse(pieces.join("")), tokens, { schema }).confidence).toBe(least);
});

test("a policy of format 1 still runs, with its rules for fields", async () => {
  const policy = JSON.parse(readFileSync(new URL("../frozen/policy.json", import.meta.url), "utf8"));
  const sloppy = (score) => ({ small: { kind: "bug", score: 5 }, sloppy: { kind: "bug", score } });
  expect((await call(policy, sloppy(6))).answer).toEqual({ kind: "bug", score: 5 });
  expect((await call(policy, sloppy(7))).answer).toEqual({ kind: "billing" });
});

test.for([
  ["policy.json", "as an object"],
  [{ ...ALWAYS, format: 2 }, "Upgrade agentprism-evals"],
  [policyWith({ rule: "small", atMost: "9" }), "keep.atMost"],
  [{ ...ALWAYS, frist: {} }, "frist"],
])("a bad policy is refused at once: %#", ([policy, message]) => {
  expect(() => cascadeRunner(policy, { run: async () => "" })).toThrow(message);
});
