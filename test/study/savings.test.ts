import { expect, test } from "vitest";
import { WorkflowError } from "../../src/data/errors.js";
import { baselineFiles, numberIn, projectWith, shape } from "./project.js";

const [OPUS, SONNET, HAIKU] = ["opus-4-5", "sonnet-4-5", "haiku-4-5"].map((id) => `anthropic/claude-${id}`);
const SCHEMA = JSON.stringify(shape({ kind: { enum: ["bug", "billing"] } }));
const scriptOn = (model, ask = "Classify") => `export const meta = { name: "w", description: "d" };
return agent("${ask} " + args.n, { label: "classify", model: "${model}", schema: ${SCHEMA} });`;
const usage = (given) => {
  const all = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0, ...given };
  return { ...all, total: all.input + all.output + all.cacheRead + all.cacheWrite };
};
const PLAIN = { input: 1000, output: 100 };

/**
 * Runs a suite on 40 runs, or `runs`. `recorded(n)` gives what run `n` was like, and `live(n, model)` what a new call
 * uses. Its costs are for 1,000 runs.
 */
async function suiteOn({ runs = 40, recorded, live = () => PLAIN, files = {}, ...options }) {
  const project = await projectWith({ baselines: 0 });
  for (let n = 1; n <= runs; n++) {
    const { model = SONNET, script = scriptOn(model), used = PLAIN, day, traced, call } = recorded(n);
    const [name, text] = Object.entries(await baselineFiles({ baselines: n, script })).at(-1);
    const baseline = JSON.parse(text);
    Object.assign(baseline.calls[0], { usage: usage(used), ...call });
    const recordedAt = day && new Date(Date.UTC(2026, 0, day)).toISOString();
    project.write({ [name]: JSON.stringify({ ...baseline, recordedAt, script: traced ? undefined : script }) });
  }
  project.write(files);
  const calls = [];
  const run = async (prompt, { model, onUsage }) => {
    calls.push({ model });
    onUsage(usage(live(numberIn(prompt), model)));
    return { kind: numberIn(prompt) % 2 ? "bug" : "billing" };
  };
  const runner = { id: "simulated", tools: false, run, calls };
  const budget = { usd: 1000 };
  const ran = await project.run({ runner, candidates: [HAIKU], prices: {}, budget, ...options });
  const perThousand = (finding) => finding && Number((finding.cost.delta * 1000).toFixed(2));
  return { ...ran, advice: ran.suite.advice, step: perThousand(ran.finding), whole: perThousand(ran.suite.workflow) };
}

const cached = (tokens) => () => ({ used: { input: 100, cacheRead: tokens, output: 20 } });

test("a candidate that missed the cache in the eval is priced on the recording's share, and told to cache", async () => {
  const { step, whole, advice } = await suiteOn({
    recorded: cached(10_000),
    live: () => ({ input: 10_100, output: 20 }),
  });
  expect([step, whole]).toEqual([-2.4, -2.4]);
  expect(advice).toMatch(/^Move .* set up prompt caching for the new model too/);
});

test("a prompt that is too short for the candidate's cache is priced uncached", async () => {
  const { step, advice } = await suiteOn({ recorded: cached(3000), live: () => ({ input: 3100, output: 20 }) });
  expect(step).toBe(1.7);
  expect(advice).toMatch(/^Keep .* too short for the new model's cache/);
});

test("a cache that saves nothing today is not said to be lost", async () => {
  const { step, advice } = await suiteOn({
    prices: { [SONNET]: { input: 3, output: 15 }, [HAIKU]: { input: 1, output: 5 } },
    recorded: cached(3000),
    live: () => ({ input: 3100, output: 20 }),
  });
  expect(step).toBe(-6.4);
  expect(advice).toMatch(/^Move /);
  expect(advice).not.toContain("cache");
});

test.each([
  ["its tokens", { "sim/other": { input: 4, output: 20, cacheRead: 0.4 } }, 0],
  ["its backend", { "sim/other": { input: 4, output: 20, cacheRead: 0.4 } }, 0.0048],
  ["its backend, at rates that are not known", {}, 0.0048],
])(
  "a burst that hits the cache saves nothing that production would not, when priced by %s",
  async (_, prices, cost) => {
    const recorded = () => ({ used: { input: 10_100, output: 20 } });
    const live = () => ({ input: 100, cacheRead: 10_000, output: 20, cost });
    const { step, advice } = await suiteOn({ recorded, live, prices, candidates: ["sim/other"] });
    expect(step / 30.6).toBeCloseTo(1 / 3, 1);
    expect(advice).toMatch(/^Keep/);
  },
);

test.each([
  ["openai/gpt-5-mini", -0.9, /^Comparable step by step.* assumes the flex tier/],
  [HAIKU, 0.38, /^Keep .* flex tier today are priced at the standard rate/],
  ["openai/gpt-4.1-mini", -0.57, /^Comparable step by step.* flex tier today are priced at the standard rate/],
])("in place of calls on the flex tier, %s changes the cost by %d", async (model, change, says) => {
  const recorded = () => ({ model: "openai/gpt-5", used: { ...PLAIN, tier: "flex" }, traced: true });
  const { step, advice } = await suiteOn({ recorded, candidates: [model] });
  expect(step).toBeCloseTo(change, 1);
  expect(advice).toMatch(says);
});

const sized = (n) => (n % 33 === 0 ? { input: 190_000, output: 100 } : { input: 100, output: 50 });

test("nothing is saved on a few inputs that hold most of the cost and overflow the candidate", async () => {
  const live = (n, model) => {
    if (model === HAIKU && n % 33 === 0) throw new WorkflowError("Too long.", "AGENT_TRUNCATED", { recoverable: true });
    return sized(n);
  };
  const { finding, advice } = await suiteOn({ runs: 100, recorded: (n) => ({ used: sized(n) }), live });
  expect(finding.cost.delta * 1000).toBeCloseTo(-0.97 * 0.7);
  expect(advice).not.toMatch(/^Move/);
});

test("nothing is saved on calls that cannot be tested", async () => {
  const recorded = (n) => ({ traced: true, call: n > 30 && { untestable: "its image was lost." } });
  expect((await suiteOn({ recorded })).step).toBe(-3 * 0.75);
});

const moved = (more) => (n) => ({ model: n > 40 ? SONNET : OPUS, day: n, ...more });

test.each([
  ["the newest script", { recorded: moved() }],
  ["the suite's script", { recorded: moved({ day: undefined }), script: "w.js", files: { "w.js": scriptOn(SONNET) } }],
  [
    "the suite's script, with a new comment",
    { recorded: (n) => moved({ day: 51 - n })(n), script: "w.js", files: { "w.js": `${scriptOn(SONNET)} // New` } },
  ],
])("older runs lend their inputs to %s, and neither their model nor their cost", async (_, options) => {
  const { step, whole, advice, suite } = await suiteOn({ runs: 50, ...options });
  expect(suite.steps).toMatchObject([{ name: "classify", models: [SONNET], available: 50 }]);
  expect([step, whole]).toEqual([-3, -3]);
  expect(advice).toMatch(/^Move classify to .* of today's \$4.50/);
});

test("an older run lends nothing to a step whose request has changed", async () => {
  const recorded = (n) => ({ day: n, script: n > 40 ? scriptOn(SONNET) : scriptOn(OPUS, "Sort") });
  const { step, advice, suite } = await suiteOn({ runs: 50, recorded });
  expect(suite.steps).toMatchObject([{ models: [SONNET], available: 10 }]);
  expect(step).toBe(-3);
  expect(advice).toMatch(/^Promising/);
});

test("versions that cannot be ordered ask for script, unless they do the same", async () => {
  await expect(suiteOn({ runs: 50, recorded: moved({ day: undefined }) })).rejects.toThrow(/2 versions .* Set script/);
  const { advice } = await suiteOn({ recorded: (n) => ({ script: `${scriptOn(SONNET)} // ${n % 2}` }) });
  expect(advice).toMatch(/^Move/);
});

test("a guard's change in cost is against today's runs alone", async () => {
  const files = { "w.js": scriptOn(HAIKU) };
  const { whole } = await suiteOn({ runs: 50, recorded: moved(), script: "w.js", files, candidates: [] });
  expect(whole).toBe(-3);
});

test("a traced step that moved to another model is told from one that uses two side by side", async () => {
  const after = await suiteOn({ runs: 50, recorded: moved({ traced: true }) });
  expect(after.suite.steps).toMatchObject([{ models: [SONNET], available: 50 }]);
  expect(after.step).toBe(-3);
  const both = await suiteOn({ runs: 50, recorded: (n) => ({ model: n % 5 ? OPUS : SONNET, day: n, traced: true }) });
  expect(both.suite.steps.map(({ models }) => models).sort()).toEqual([[OPUS], [SONNET]]);
});
