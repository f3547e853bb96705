import { join } from "node:path";
import stringWidth from "fast-string-width";
import { marked } from "marked";
import { expect, test } from "vitest";
import { readReport, writeReport } from "../../src/report/files.js";
import { renderHtml } from "../../src/report/html/page.js";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderTerminal } from "../../src/report/terminal.js";
import { folderWith } from "../folders.js";
import {
  agentSuiteOf,
  casesOf,
  costOf,
  HOSTILE,
  oneFinding,
  reportOf,
  reportSaying,
  resultsOf,
  suiteOf,
} from "./sample.js";

const plain = (report, columns = 80, verbose = false) => renderTerminal(report, { columns, color: false, verbose });
const full = reportOf({ agentSuites: [agentSuiteOf()] });

test.each([40, 80, 120])("no line is wider than %i columns, in any script", (columns) => {
  for (const report of [full, reportSaying("請求書の再発行".repeat(30))]) {
    expect(
      Math.max(...(plain(report, columns) + plain(report, columns, true)).split("\n").map((line) => stringWidth(line))),
    ).toBeLessThanOrEqual(columns);
  }
});

test("a model's text cannot act in a terminal or a CI log", () => {
  const text = plain(reportSaying(HOSTILE)) + plain(reportSaying(HOSTILE), 80, true);
  expect(text).toContain("@octocat");
  expect(text).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}|^\s*::|##\[/mu);
});

test("an unknown cost is neither zero nor a saving, and a stopped run has no rate", () => {
  expect(plain(oneFinding({ cost: costOf(0.031, null) }))).toMatch(/20\/20 +unknown\n/);
  expect(plain(oneFinding({ stopped: true }))).not.toContain("20/20");
});

test("a long reason takes two lines, and keeps its remedy", () => {
  const why = [`it failed (${"at length ".repeat(50)}): run it again`, "another reason"];
  const under = plain(oneFinding({ why })).match(/^ {4}.*/gm);
  expect([under.length, under[1]]).toEqual([2, expect.stringMatching(/run it again$/)]);
});

test("Markdown gives the plan, then the table, then the failures folded away", () => {
  const text = renderMarkdown(full, { verbose: true });
  const places = ["Move ", "| step", "<details>"].map((mark) => text.indexOf(mark));
  expect(places).toEqual(places.filter((at) => at >= 0).sort((a, b) => a - b));
});

test("a model's text makes no element, link or mention in Markdown", () => {
  const tags = (text) =>
    marked
      .parse(renderMarkdown(reportSaying(text), { verbose: true }))
      .replace(/<code[^>]*>([^<]|<wbr>)*<\/code>/g, "");
  const kinds = (html) => new Set(html.match(/<\/?\w+/g));
  expect(kinds(tags(HOSTILE))).toEqual(kinds(tags("harmless")));
  expect(tags(HOSTILE).match(/<td/g)).toEqual(tags("harmless").match(/<td/g));
  expect(tags(HOSTILE)).not.toMatch(/@octocat|#12|:tada:/);
});

test("Markdown fits in a GitHub comment at any size, and keeps its problems", () => {
  const text = renderMarkdown(reportOf({ problems: ["the one problem"], suites: Array(500).fill(suiteOf()) }), {
    verbose: true,
  });
  expect(Buffer.byteLength(text)).toBeLessThan(65_536);
  expect(text).toContain("### Problems");
  expect(text.match(/<details>/g)?.length).toBe(text.match(/<\/details>/g)?.length);
});

test("a saved report is read back whole, and a newer one says to upgrade", async () => {
  const folder = folderWith({ "newer.json": '{ "format": 4 }' });
  writeReport(folder, full);
  expect(await readReport(join(folder, "report.json"))).toEqual(JSON.parse(JSON.stringify(full)));
  await expect(readReport(join(folder, "newer.json"))).rejects.toThrow("Upgrade");
});

test("trials that all went unscored do not read as failures", () => {
  const results = resultsOf(casesOf("classify", "billing", 8), 1, () => ({ outcome: "unscored" }));
  expect(plain(oneFinding({ verdict: "inconclusive", results }))).toMatch(/inconclusive +n\/a\n/);
});

test("a long reason is cut between words", () => {
  const why = [`it failed (${"somewhere ".repeat(50)}): run it again`];
  expect(plain(oneFinding({ why }))).toMatch(/somewhere\s+…\s+somewhere/);
});

test("a report of 0.1.0 gives its warning before its advice", () => {
  const old = reportOf({ format: 1 });
  const html = renderHtml([old, full].map((report, at) => ({ name: `run ${at}`, report })));
  for (const text of [plain(old), renderMarkdown(old), html]) {
    expect(text.match(/Version 0\.1\.0 wrote|Move /)[0]).toBe("Version 0.1.0 wrote");
  }
});
