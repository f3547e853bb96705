import { existsSync } from "node:fs";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { renderHtml } from "../../src/report/html/page.js";
import { agentSuiteOf, HOSTILE, largeReport, reportOf, reportSaying } from "./sample.js";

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
