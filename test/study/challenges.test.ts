import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { simulated } from "../simulated.js";
import { oneStep, projectWith, shape } from "./project.js";

const script = oneStep(shape({ approve: { type: "boolean" }, why: { type: "string" } }));
const reviewer = (prompt) => ({ approve: !prompt.includes("DROP TABLE"), why: `I read ${prompt}` });
const lenient = (prompt, { model }) => ({ ...reviewer(prompt), ...(model === "sim/small" && { approve: true }) });
const bad = (table) => ({ prompt: (recorded) => `${recorded} DROP TABLE ${table}`, expect: { approve: false } });
const challenges = { step: [bad("users"), bad("orders"), { prompt: "DROP TABLE all", expect: { approve: false } }] };

async function tried(options, baselines = 30) {
  const project = await projectWith({ baselines, script, change: reviewer });
  return project.run({ candidates: ["sim/small"], judge: "sim/judge", challenges, ...options });
}

test.each([
  ["candidates", {}],
  ["a named plan", { candidates: undefined, plan: { step: "sim/small" } }],
])(
  "with %s, challenges let a reviewer that stops them move, and reject one that always approves",
  async (_, options) => {
    const good = await tried(options);
    expect(good.suite.advice).toMatch(/^Move/);
    expect(good.suite.advice).not.toContain("No recorded run");
    expect(good.suite.workflow.explanation).toContain("it meets 3 of 3 challenges");

    const { finding, suite } = await tried({ ...options, answers: lenient });
    expect(finding ?? suite.workflow).toMatchObject({ verdict: "not-comparable", cause: { kind: "challenge" } });
    expect((finding ?? suite.workflow).why[0]).toContain("challenge 1 of step and 2 other inputs");
  },
);

test("the only challenge, if it is missed, leaves the verdict open", async () => {
  const { finding } = await tried({ answers: lenient, challenges: { step: [bad("users")] } });
  expect(finding).toMatchObject({ verdict: "inconclusive", cause: { kind: "challenge" } });
});

test.each([
  ["that the recorded model does not meet", { prompt: "A subtle bug", expect: { approve: false } }],
  ["that a constant would meet", { prompt: "A fine change", expect: { approve: true } }],
])("a challenge %s neither lifts a verdict nor lowers it", async (_, challenge) => {
  const answers = (prompt, call) =>
    call.model === "sim/small" && prompt.includes("subtle") ? { approve: false, why: "A bug." } : reviewer(prompt);
  const { finding } = await tried({ answers, challenges: { step: [challenge] } });
  expect(finding).toMatchObject({ verdict: "promising", cause: { kind: "never-seen" } });
});

test("a challenge's files are in the copy that an agent works in, and other files are another request", async () => {
  const setup = (folder) => writeFileSync(join(folder, "pay.js"), "charge(total)");
  const answers = (prompt, { cwd }) => ({
    ...reviewer(prompt),
    approve: readFileSync(join(cwd, "pay.js"), "utf8") === "charge(total)",
  });
  const edit = (to) => ({ files: { "pay.js": { replace: "total", with: to } }, expect: { approve: false } });
  const { finding } = await tried(
    {
      runner: simulated({ change: answers, tools: true }),
      workspace: { setup },
      confirm: false,
      trials: 1,
      challenges: { step: [edit("total * 2"), edit("total"), { files: { "pay.js": "" }, expect: { approve: false } }] },
    },
    5,
  );
  expect(finding.explanation).toContain(
    "it meets 2 of 2 challenges; 1 more does not count, since the recorded model does not meet it",
  );
});

test.each([
  [{ nowhere: [bad("a")] }, 'challenges: no baseline has a step "nowhere"'],
  [{ step: [{ ...bad("a"), baseline: "ticket-99" }] }, "challenges.step[0]: no testable call"],
  [{ step: [{ ...bad("a"), expect: { aprove: false } }] }, "aprove"],
  [{ step: [{ prompt: (recorded) => recorded, expect: { approve: false } }] }, "it changes nothing"],
  [{ step: [{ files: { "../x": "" }, expect: { approve: false } }] }, "inside the workflow's folder"],
])("the challenges %j are refused", async (given, message) => {
  await expect(tried({ challenges: given }, 2)).rejects.toThrow(message);
});
