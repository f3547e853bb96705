import { existsSync } from "node:fs";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { renderHtml } from "../../src/report/html/page.js";
import {
  agentSuiteOf,
  casesOf,
  finding,
  HOSTILE,
  largeReport,
  reportOf,
  reportSaying,
  resultsOf,
  stepOf,
  suiteOf,
} from "./sample.js";

const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";

describe.skipIf(!process.env.CHROMIUM && !existsSync(executablePath))("in Chromium (set CHROMIUM to its path)", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  }, 120_000);
  afterAll(() => browser.close());

  async function open(report, options = {}) {
    const page = await browser.newPage({ offline: true, ...options });
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("request", (request) => trouble.push(request.url()));
    onTestFinished(() => expect(trouble).toEqual([]));
    await page.setContent(renderHtml([{ name: "report", report }]));
    return page;
  }

  test("a failed trial is reached by keyboard, with its difference marked", async () => {
    const page = await open(reportOf());
    const focused = () => page.evaluate(() => document.querySelector("button:focus")?.textContent ?? "");
    for (let presses = 0; presses < 30 && !(await focused()).includes("extract"); presses++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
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
    await page.locator(".heat button").click();
    return page.$$eval(".sides tr:has(td), .turn", (rows) =>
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

  test("the page follows the system's theme", async () => {
    const background = async (colorScheme) =>
      (await open(reportOf(), { colorScheme })).evaluate(() => getComputedStyle(document.body).color);
    expect(await background("dark")).not.toBe(await background("light"));
  });

  test("a model's text stays text in every view", async () => {
    const page = await open(reportSaying(HOSTILE));
    for (const button of await page.locator("button[data-view]").all()) {
      await button.click();
      expect(await page.locator("#trial").textContent()).toContain("<img src=x onerror=alert(1)>");
      expect([await page.locator("img, a[href]").count(), await page.locator("script").count()]).toEqual([0, 2]);
      await page.keyboard.press("Escape");
    }
    expect(await page.title()).not.toBe("owned");
  });

  test("5,000 trials are drawn only as they are asked for", async () => {
    const page = await open(largeReport(1000));
    expect(await page.locator("*").count()).toBeLessThan(500);
    await page.locator("button[data-view]").first().click();
    await page.selectOption("#filter", { index: 1 });
    expect(await page.locator("#trials option").count()).toBe(5000);
  });

  test("the leaderboard sorts, and the heat map opens transcripts", async () => {
    const page = await open(reportOf({ suites: [], agentSuites: [agentSuiteOf()] }));
    const names = () => page.locator("table").first().locator("tbody th").allTextContents();
    expect(await names()).toEqual(["careful", "hasty"]);
    for (const _ of [1, 2]) await page.getByRole("button", { name: "p50" }).click();
    expect(await names()).toEqual(["hasty", "careful"]);
    await page.locator("button[data-view]").last().click();
    expect(await page.locator("#trial").textContent()).toContain("I would rather search.");
  });
});
