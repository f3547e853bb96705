import { expect, test } from "vitest";
import { callsByStep } from "../../src/baseline/cases.js";
import { howToSwap } from "../../src/report/how-to-swap.js";
import { placesOf } from "../../src/study/planning/step-places.js";

const SCRIPT = `export const meta = { name: "w", description: "d", phases: [{ title: "Draft", model: "big" }] };
await agent("Sort " + args.n, {
  label: "sort",
  model: "big",
});
await agent(\`Check \${args.n}\`, { label: \`check:\${args.n}\`, tier: "large" });
await agent(\`Write about \${args.n}\`, { phase: "Draft" });
for (const kind of ["style", "safety"]) await agent("Review " + kind, { label: kind });
for (const model of ["a", "b"]) await agent("Vote", { label: "vote", model });
await agent("Again", { label: "twin" }); 
await agent("Again", { label: "twin" });`;

const call = (step, prompt, more = {}) => ({ kind: "agent", step, label: step, prompt, options: {}, ...more });
const calls = [
  call("sort", "Sort 1", { options: { model: "big" } }),
  call("check", "Check 1", { label: "check:1", options: { tier: "large" } }),
  call("Draft agent", "Write about 1", { label: "Draft agent 3", phase: "Draft" }),
  call("style", "Review style"),
  call("safety", "Review safety"),
  call("vote", "Vote", { options: { model: "a" } }),
  call("vote", "Vote", { options: { model: "b" } }),
  call("twin", "Again"),
  call("verify", "A helper's own prompt"),
];
const places = placesOf(callsByStep([{ baseline: { script: SCRIPT, calls } }]), import.meta.dirname);

test.each([
  ["sort", 'on line 4 of the script, change it to model: "x"'],
  ["check", 'on line 6 of the script, add model: "x", to override its tier "large"'],
  ["Draft agent", 'on line 7 of the script, add model: "x", to override its phase "Draft"'],
  ["style", 'on line 8 of the script, add model: "x", for this step only: the call also runs safety'],
  [
    "vote (a)",
    'the model is computed on line 9 of the script. Make it model: "x", for this step only: the call also runs vote (b)',
  ],
])("%s is found in the script", (step, how) => {
  expect(howToSwap({ scripted: true, places }, step, "x")).toBe(how);
});

test.each(["twin", "verify"])("no line is guessed for %s", (step) => {
  expect(howToSwap({ scripted: true, places }, step, "x")).toBe('write model: "x" in the options of its calls');
});

test("a trace has no line", () => {
  expect(howToSwap({ scripted: false }, "sort", "x")).toBe('in your app, send these calls with model: "x"');
});
