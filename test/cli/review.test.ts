import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { DIFFERENCES_FOLDER } from "../../src/rulings/differences.js";
import { openSandbox } from "../project.js";
import { baselineFiles, numberIn, oneStep, shape } from "../study/project.js";

let sandbox: ReturnType<typeof openSandbox>;
beforeAll(() => {
  sandbox = openSandbox();
}, 60_000);
afterAll(() => sandbox.remove());

const script = oneStep(shape({ total: { type: "number" }, note: { enum: ["<b>paid</b>"] } }));
/** The right total is the input's number. The recording is wrong on every tenth input, and the candidate on others. */
const recorded = (prompt) => ({ total: numberIn(prompt) % 10 === 0 ? 0 : numberIn(prompt), note: "<b>paid</b>" });
const MODELS = `import { numberIn } from "./number.js";
import { PRICES as prices, simulated } from "../simulated.js";
const change = (prompt, { model }) => {
  const n = numberIn(prompt);
  return { total: (model === "sim/big" ? n % 10 === 0 : n % 20 === 5) ? 0 : n, note: "<b>paid</b>" };
};
export const options = { prices, runner: simulated({ change, log: "calls.log" }) };`;
const SUITE = `import { describeSubstitution } from "agentprism-evals";
import { options } from "./models.js";
await describeSubstitution("totals", { ...options, baselines: "fixtures/triage/*.json", candidates: ["sim/small"] });`;

async function projectOf(baselines, suite = SUITE) {
  const project = sandbox.project({
    ...(await baselineFiles({ baselines, script, change: recorded })),
    "evals/number.js": "export const numberIn = (prompt) => Number(/\\d+/.exec(prompt)[0]);",
    "evals/models.js": MODELS,
    "evals/totals.eval.js": suite,
  });
  const differences = async () => JSON.parse((await project.cli(["review", "--json"])).stdout).differences;
  const folder = project.path("fixtures/rulings");
  const files = () => (existsSync(folder) ? readdirSync(folder).map((name) => `${folder}/${name}`) : []);
  const lines = () => files().flatMap((file) => readFileSync(file, "utf8").trim().split("\n"));
  const ruleAll = async () => {
    const all = await differences();
    const choices = all.map(({ id, prompt, a }) => `${id}=${a.total === numberIn(prompt) ? "a" : "b"}`);
    expect((await project.cli(["review", ...choices.flatMap((one) => ["--rule", one])])).code).toBe(0);
    return all;
  };
  return { ...project, differences, files, lines, ruleAll };
}

test("one sitting turns to-review into Move, and prune then lists a ruling whose request has changed", async () => {
  const project = await projectOf(60);
  expect((await project.cli(["review"])).output).toMatch(/no run has left a report/);
  const first = await project.vitest();
  expect([first.code, first.suite.steps[0].candidates[0].cause.kind]).toEqual([1, "to-review"]);
  expect(first.suite.advice).toMatch(/agentprism-evals review to rule on 9 differences.* \$9\.00 per 1,000 runs/);
  expect(project.read(".agentprism-evals/report.md")).toContain("may be no worse");

  const [{ id }] = await project.differences();
  expect((await project.cli(["review", "--rule", `${id}=a`, "--rule", "0123=b"])).code).toBe(1);
  expect((await project.cli(["review", "--rule", `${id}=c`])).code).toBe(2);
  expect(project.files()).toEqual([]);
  const ruled = await project.ruleAll();
  expect(ruled.map(Object.keys)).toEqual(Array(9).fill(["id", "step", "prompt", "a", "b"]));
  expect(await project.differences()).toEqual([]);

  const second = await project.vitest();
  expect([second.code, second.suite.advice]).toEqual([0, expect.stringMatching(/^Move step to sim\/small/)]);
  expect(second.suite.steps[0].candidates[0].rulings).toEqual({ inputs: 7, candidateWrong: 2, recordedWrong: 5 });
  expect(JSON.parse((await project.cli(["prune", "--json"])).stdout).rulings).toBeUndefined();

  const file = "fixtures/triage/ticket-10.json";
  project.write({ [file]: project.read(file).replace('"Input 10"', '"Input 10, again"') });
  await project.vitest();
  expect((await project.cli(["prune"])).stdout).toContain("Unused: 1 ruling on step");
  await project.cli(["prune", "--remove"]);
  expect(project.lines()).toHaveLength(8);
  const left = readdirSync(project.path(DIFFERENCES_FOLDER)).map(
    (name) => JSON.parse(project.read(`${DIFFERENCES_FOLDER}/${name}`)).prompt,
  );
  expect(left).toContain("Input 20");
  expect(left).not.toContain("Input 10");
}, 60_000);

test("rulings hold in a suite by hand", async () => {
  const project = await projectOf(
    10,
    `import { comparable, substitutionHarness } from "agentprism-evals";
    import { describeEval } from "vitest-evals";
    import { options } from "./models.js";
    describeEval("by hand", { harness: substitutionHarness(options), judges: [comparable()], judgeThreshold: null }, (it) => {
      for (const n of [5, 10])
        it("ticket " + n, ({ run }) => run({ baseline: "fixtures/triage/ticket-" + n + ".json", target: "step", model: "sim/small" }));
    });`,
  );
  const outcomes = async () => (await project.vitest()).suite.steps[0].candidates[0].results.map((one) => one.outcome);
  expect(await outcomes()).toEqual(["fail", "fail"]);
  await project.ruleAll();
  expect((await outcomes()).sort()).toEqual(["fail", "pass"]);
}, 60_000);

const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";

test.skipIf(!existsSync(executablePath))(
  "in Chromium, keys rule and undo, each ruling is on disk before the next shows, and other pages are refused",
  async () => {
    const project = await projectOf(20);
    await project.vitest();
    const all = await project.differences();
    const server = project.start("agentprism-evals/dist/cli/main.js", ["review"]);
    onTestFinished(() => void server.signal("SIGTERM"));
    const [address] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\S+/.exec(server.printed.stdout), 20_000);
    const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(address);
    const press = async (key, status) => {
      await page.keyboard.press(key);
      await page.getByText(status).waitFor();
      return project.lines().map((line) => JSON.parse(line).right.length);
    };

    await page.getByText("0 ruled, 3 left").waitFor();
    expect(await page.locator("del, ins").allTextContents()).toEqual([`${all[0].a.total}`, `${all[0].b.total}`]);
    expect(await page.locator("main").textContent()).toMatch(/<b>paid<\/b>/);
    expect(await page.locator("body").innerText()).not.toMatch(/sim\/|recorded|candidate/i);
    if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
    expect(await press("a", "1 ruled, 2 left")).toEqual([1]);
    expect(await press("u", "0 ruled, 3 left")).toEqual([]);
    expect(await page.locator("main").textContent()).toContain(all[0].prompt);

    const rule = `?id=${all[0].id}&choice=a`;
    const foreign = await fetch(address + rule, { method: "POST", headers: { origin: "http://localhost" } });
    const guessed = await fetch(new URL(`/${rule}`, address), { method: "POST" });
    expect([foreign.status, guessed.status, project.lines()]).toEqual([403, 403, []]);

    expect(await press("e", "1 ruled")).toEqual([2]);
    expect(await press("n", "2 ruled")).toEqual([2, 0]);
    const [file] = project.files();
    const whole = readFileSync(file, "utf8");
    writeFileSync(file, `${whole}{"cut`);
    await page.keyboard.press("b");
    await page.getByText(/not saved.*line 3 is not a ruling/).waitFor();
    expect(readFileSync(file, "utf8")).toBe(`${whole}{"cut`);
    writeFileSync(file, whole);
    expect(await press("b", "Every difference has a ruling")).toEqual([2, 0, 1]);
  },
  120_000,
);
