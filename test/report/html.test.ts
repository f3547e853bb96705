import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { foldAgentSuite } from "../../src/agents/agent-fold.js";
import { renderHtml } from "../../src/report/html/page.js";
import { folderWith } from "../folders.js";
import {
  agentSuiteOf,
  agentTrial,
  casesOf,
  finding,
  HOSTILE,
  largeReport,
  planOf,
  reportOf,
  reportSaying,
  resultsOf,
  stepOf,
  suiteOf,
} from "./sample.js";

const TRIALS = "main a[href^='#view']";
const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";

describe.skipIf(!process.env.CHROMIUM && !existsSync(executablePath))("in Chromium (set CHROMIUM to its path)", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  }, 120_000);
  afterAll(() => browser.close());

  async function open(report, options = {}) {
    const page = await browser.newPage({ offline: true, ...options });
    const folder = folderWith({ "report.html": renderHtml([{ name: "report", report }]) });
    const url = pathToFileURL(join(folder, "report.html")).href;
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
    onTestFinished(() => expect(trouble).toEqual([]));
    await page.goto(url);
    return page;
  }

  test("a failed trial is reached by keyboard, with its difference marked", async () => {
    const page = await open(reportOf());
    const focused = () => page.evaluate(() => document.querySelector("a:focus")?.textContent ?? "");
    for (let presses = 0; presses < 30 && !(await focused()).includes("extract on"); presses++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.locator("dialog").waitFor();
    expect(await page.locator("#trial :is(del, ins)").allTextContents()).toEqual(["120", "12"]);
    await page.keyboard.press("Escape");
    expect([await page.locator("dialog").isVisible(), await focused()]).toEqual([
      false,
      expect.stringContaining("extract"),
    ]);
  });

  /** The rows and turns that are drawn for one failed trial. */
  async function drawn(reference, result, more = {}) {
    const cases = casesOf("step", reference, 1).map((one) => ({ ...one, ...more }));
    const results = resultsOf(cases, 1, () => ({ outcome: "fail", ...result }));
    const steps = [stepOf("step", cases, [{ model: "m", ...finding(results) }])];
    const page = await open(reportOf({ suites: [suiteOf({ steps, workflow: null })] }));
    await page.locator(".heat a").click();
    await page.locator("dialog").waitFor();
    return page.$$eval(".sides tr:has(td):not([hidden]), .turn", (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent.trim())),
    );
  }

  test("an answer is compared by structure: an inserted item moves no other", async () => {
    const differences = [{ path: "cut", field: "cut", kind: "changed", reference: 1, answer: 2 }];
    expect(await drawn({ a: [1, 2], b: "x" }, { answer: { b: "x", a: [0, 1, 3] }, differences })).toEqual([
      ["cut fails", "1", "2"],
      ["a[0]", "absent", "0"],
      ["a[0]", "1", "1"],
      ["a[1]", "2", "3"],
      ["b", "x", "x"],
    ]);
  });

  test("findings stand beside those that they were paired with, above the conversation", async () => {
    const pairs = [{ reference: 1, answer: 0 }];
    const findings = [{ field: "", path: "", recall: 0.5, precision: 0.5, pairs, missed: ["race"], added: ["nit"] }];
    const conversation = [
      { role: "user", content: [{ type: "text", text: "Review it" }] },
      { role: "tool", content: [{ type: "toolResult", id: "1", content: "a diff" }] },
    ];
    expect(await drawn(["race", "leak"], { answer: ["it leaks", "nit"], findings }, { conversation })).toEqual([
      ["findings missed", "race", "absent"],
      ["findings added", "absent", "nit"],
      ["findings paired", "leak", "it leaks"],
      ["user", "Review it"],
      ["tool", "result a diff"],
    ]);
  });

  test("an input that every model fails comes first, and the page fits a phone", async () => {
    const cases = casesOf("step", "yes", 5);
    const failing = (...some) => finding(resultsOf(cases, 1, (at) => (some.includes(at) ? { outcome: "fail" } : {})));
    const steps = [
      stepOf("step", cases, [
        { model: "a", ...failing(1, 3) },
        { model: "b", ...failing(3) },
      ]),
    ];
    const page = await open(reportOf({ suites: [suiteOf({ steps })] }), { viewport: { width: 360, height: 700 } });
    expect(await page.locator(".heat tbody th").allTextContents()).toEqual([
      expect.stringMatching(/^ticket-104 always fails/),
      expect.stringMatching(/^ticket-102 recorded/),
    ]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test("the equal rows of a long answer are folded", async () => {
    const reference = Array.from({ length: 40 }, (_, at) => at);
    expect(await drawn(reference, { answer: reference.with(30, -1) })).toEqual([
      ["Show 30 equal rows"],
      ["[30]", "30", "-1"],
      ["Show 9 equal rows"],
    ]);
  });

  test("a trial has an address, which a reload and Back return to", async () => {
    const page = await open(reportOf());
    const shown = () => page.locator("#trial h3").textContent();
    await page.getByRole("link", { name: /of extract on anthropic/ }).click();
    await page.selectOption("#trials", { index: 3 });
    expect(await shown()).toContain("ticket-104");
    await page.reload();
    expect(await shown()).toContain("ticket-104");
    await page.getByRole("button", { name: "Close" }).click();
    await page.waitForURL((url) => url.hash === "");
    await page.goBack();
    await page.locator("dialog").waitFor();
    expect(await shown()).toContain("ticket-104");
    await page.goBack();
    await page.locator("dialog").waitFor({ state: "hidden" });
  });

  test("the search finds an input that passed by its text, and the contents lead to a heading", async () => {
    const page = await open(reportOf());
    await page.getByText("Contents").click();
    await page.getByRole("link", { name: "Notes" }).click();
    expect(await page.locator(":target").textContent()).toBe("Notes");
    await page.getByRole("searchbox").fill("order a-4417");
    expect(await page.locator("#found b").allTextContents()).toEqual(Array(4).fill("ticket-118"));
    await page.locator("#found a").first().click();
    expect(await page.locator("#trial h3").textContent()).toContain("pass ticket-118");
  });

  test("the recorded model's trial opens under its own name, at the top, over a page that stays put", async () => {
    const page = await open(reportOf(), { viewport: { width: 900, height: 400 } });
    const openCell = async () => {
      await page
        .getByRole("link", { name: /^the recorded model, asked again on ticket-101/ })
        .last()
        .click();
      await page.locator("dialog").waitFor();
    };
    await openCell();
    expect(await page.locator("dialog header").textContent()).toMatch(/reply: the recorded model, asked again/);
    expect(await page.locator("dialog header").textContent()).not.toMatch(/comparable|saves|judged/);
    expect(await page.locator("#trial").evaluate((box) => Object.assign(box, { scrollTop: 99 }).scrollTop)).toBe(99);
    expect(await page.evaluate(() => getComputedStyle(document.documentElement).overflowY)).toBe("hidden");
    await page.keyboard.press("Escape");
    await openCell();
    expect(await page.locator("#trial").evaluate((box) => box.scrollTop)).toBe(0);
  });

  test("every input that did not pass can be reached, by arrow keys from one tab stop", async () => {
    const cases = casesOf("step", "yes", 15);
    const results = resultsOf(cases, 1, (at) => ({ outcome: at < 10 ? "fail" : at < 12 ? "error" : "pass" }));
    const page = await open(
      reportOf({ suites: [suiteOf({ steps: [stepOf("step", cases, [{ model: "m", ...finding(results) }])] })] }),
    );
    expect(await page.locator("section > h4").textContent()).toContain(
      "10 inputs with a failure, 2 inputs with only an error or no score, 3 inputs that always passed",
    );
    await page.getByRole("button", { name: "Show all 12 rows" }).click();
    for (const _ of [1, 2, 3]) await page.keyboard.press("ArrowDown");
    expect(await page.locator(":focus").getAttribute("aria-label")).toBe("m on ticket-112: 1 error");
    expect(await page.locator(".heat a:not([tabindex='-1'])").count()).toBe(1);
  });

  test("a broken input heads its table, above one that fails more often", async () => {
    const cases = casesOf("step", "yes", 3);
    const results = resultsOf(cases, 2, (at, trial) =>
      at === 0 || (at === 2 && trial === 1) ? { outcome: "fail" } : {},
    );
    const workflow = planOf({ ...finding(results), cases, broken: [cases[2].id] });
    const page = await open(reportOf({ suites: [suiteOf({ steps: [], workflow })] }));
    expect(await page.locator(".heat tbody th").first().textContent()).toMatch(/^ticket-103 broken/);
  });

  test("the first screen says what comparable means, what may be lost and what is undecided", async () => {
    const workflow = planOf({ inputs: 20, gap: { estimate: 0.03, low: 0, high: 0.081 } });
    const page = await open(reportOf({ suites: [suiteOf({ workflow })] }));
    expect(await page.locator(".advice dd").allTextContents()).toEqual([
      expect.stringContaining("at most 10 points behind"),
      "The whole workflow may lose up to 9 points. On the 20 inputs tried, it was 3 points behind.",
      expect.stringMatching(/^reply: /),
    ]);
  });

  test("an agent's trial shows its world before and after", async () => {
    const trials = [agentTrial({ world: { before: { items: ["milk"] }, after: { items: ["milk", "eggs"] } } })];
    const agentSuites = [foldAgentSuite({ name: "shop", file: "shop.eval.ts", gated: false, trials })];
    const page = await open(reportOf({ suites: [], agentSuites }));
    await page.locator(TRIALS).click();
    expect(await page.locator("#trial ins").textContent()).toBe('"eggs"');
  });

  test("the page follows the system's theme", async () => {
    const background = async (colorScheme) =>
      (await open(reportOf(), { colorScheme })).evaluate(() => getComputedStyle(document.body).color);
    expect(await background("dark")).not.toBe(await background("light"));
  });

  test("a model's text stays text in every view", async () => {
    const page = await open(reportSaying(HOSTILE));
    for (const button of await page.locator(TRIALS).all()) {
      await button.click();
      await page.locator("dialog").waitFor();
      expect(await page.locator("#trial").textContent()).toContain("<img src=x onerror=alert(1)>");
      expect([await page.locator("img, a:not([href^='#'])").count(), await page.locator("script").count()]).toEqual([
        0, 2,
      ]);
      await page.keyboard.press("Escape");
    }
    expect(await page.title()).not.toBe("owned");
  });

  test("5,000 trials are drawn only as they are asked for", async () => {
    const page = await open(largeReport(1000));
    expect(await page.locator("*").count()).toBeLessThan(500);
    await page.locator(TRIALS).first().click();
    await page.selectOption("#filter", { index: 1 });
    expect(await page.locator("#trials option").count()).toBe(5000);
  });

  test("the leaderboard sorts, and the heat map opens transcripts", async () => {
    const page = await open(reportOf({ suites: [], agentSuites: [agentSuiteOf()] }));
    const names = () => page.locator("table").first().locator("tbody th").allTextContents();
    expect(await names()).toEqual(["careful", "hasty"]);
    for (const _ of [1, 2]) await page.getByRole("button", { name: "p50" }).click();
    expect(await names()).toEqual(["hasty", "careful"]);
    await page.locator(TRIALS).last().click();
    expect(await page.locator("#trial div").first().textContent()).toContain("I would rather search.");
  });
});
