import { expect, test } from "vitest";
import * as z from "zod";
import { renderMarkdown } from "../../src/report/markdown.js";
import { withoutValues } from "../../src/report/without-values.js";
import { numberIn, oneStep, projectWith, shape } from "../study/project.js";
import { agentSuiteOf, reportOf, reportSaying } from "./sample.js";

const posted = (report) => renderMarkdown(report, { verbose: true }).replace(/<\/?code>/g, "");

test("Markdown names fields, files, enums and booleans, and quotes no other value", async () => {
  const schema = shape({
    kind: { enum: ["bug", "billing"] },
    urgent: { type: "boolean" },
    town: { type: "string" },
    owed: { type: "object" },
    amount: { type: "number" },
  });
  const change = (prompt, { model }) => {
    if (model === "sim/wordy") throw new Error("No such address: 4 Elm Street");
    const isRight = model === "sim/big";
    return {
      kind: isRight ? "bug" : "billing",
      urgent: isRight,
      town: isRight ? "Elmhurst" : "Elmdale",
      owed: { "4 Elm Street": isRight ? 1 : 2 },
      amount: (isRight ? 73_500 : 73_600) + numberIn(prompt),
    };
  };
  const project = await projectWith({ script: oneStep(schema), change });
  const { suite, problems } = await project.run({ candidates: ["sim/small", "sim/wordy"], gate: true });
  expect(problems.join()).toContain("Elm");
  const text = posted(reportOf({ suites: [suite], problems }));
  expect(text).not.toMatch(/elm|73[56]\d\d/i);
  for (const kept of [
    'kind: "bug" → "billing"',
    "urgent: true → false",
    "town differs",
    "amount differs",
    "ticket-1.json",
    "ended in an error",
  ])
    expect(text).toContain(kept);
});

test("no reason, finding, outcome, label, note, patch, transcript or error is posted", () => {
  const report = reportSaying("a name");
  const free =
    /^(reason|answer|reference|diff|notes|explanation|label|task|problems|detail|error|finalText|instruction|transcript|args)$/;
  const marked = JSON.parse(JSON.stringify(report), function (key, value) {
    if (!free.test(key) || "on" in this) return value;
    return Array.isArray(value) ? ["CANARY"] : "CANARY";
  });
  const [{ steps }] = marked.suites;
  const [finding] = steps[0].candidates;
  finding.cause = { kind: "rare-outcome", outcome: "town: other than CANARY", cases: [] };
  finding.results[0].findings = [
    { field: "bugs", path: "bugs", recall: 0, precision: 0, pairs: [], missed: ["CANARY"], added: [] },
  ];
  marked.agentSuites[0].agents[0].cases[0].failed[0].name = 'finalTextContains("CANARY")';
  expect(posted(marked)).toContain("bugs: some were missed");
  expect(posted(marked)).toContain("finalTextContains(…)");
  expect(posted({ ...marked, agentSuites: [...marked.agentSuites, agentSuiteOf()] })).not.toContain("CANARY");
});

test("a text or a value that a report gains is left out until it is named", () => {
  const schema = z.object({ name: z.string(), ruling: z.enum(["a", "b"]), count: z.number(), json: z.unknown() });
  const value = { name: "Ann", ruling: "a", count: 2, json: 120, undeclared: "Ann" };
  expect(withoutValues(schema, value)).toEqual({ name: "…", ruling: "a", count: 2, json: "…" });
});
