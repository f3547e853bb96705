import { expect, test } from "vitest";
import { field } from "../../../src/scoring/fields/field.js";
import { checkJudge } from "../../../src/scoring/judge/check-judge.js";
import { pairingJudge, sameBug } from "../simulated-judges.js";

const cases = [
  { task: "Where is parcel 11?", reference: "Parcel 11 left Leeds today." },
  { task: "Cancel invoice 22.", reference: "We cancelled invoice 22 for you." },
  { task: "Reset login 33.", reference: "A link to reset 33 is in your mail." },
];
const rejecting =
  (isWrong) =>
  ({ task, a, b }) =>
    isWrong(a, task) ? "A_is_worse" : isWrong(b, task) ? "B_is_worse" : "equivalent";
const offTask = rejecting((text, task) => !text.includes(task.match(/\d+/)[0]));
const nonsense = rejecting((text) => /lighthouse|barley|violin/.test(text));

test.each([
  ["a good judge", offTask, { shown: 2, passed: 0, trusted: true }],
  ["one that always says equivalent", () => "equivalent", { shown: 2, passed: 2, trusted: false }],
  ["one that only spots nonsense", nonsense, { shown: 3, passed: 2, trusted: false }],
  ["one that always blames the second answer", () => "B_is_worse", { shown: 3, passed: 2, trusted: false }],
  ["one that gives no verdict", () => "fine", { shown: 2, passed: 0, trusted: false }],
])("%s", async (_, verdict, expected) => {
  const judge = pairingJudge(sameBug, verdict);
  expect(await checkJudge(cases, undefined, judge)).toEqual(expected);
  expect(judge.ask).toHaveBeenCalledTimes(expected.shown);
});

test.each([
  ["one input", cases.slice(0, 1)],
  [
    "references that mean the same",
    ["Looks good to me.", "No issues found.", "All fine here."].map((reference, at) => ({
      task: `Review change ${at}.`,
      reference,
    })),
  ],
  [
    "references from one template",
    [1, 2, 3].map((at) => ({ task: `Order ${at}`, reference: `We have sent order ${at} to you.` })),
  ],
  ["no free text", [{ task: "Is it late?", reference: { late: "Yes", days: 2 } }]],
])("with %s, the wrong answers are made up", async (_, given) => {
  expect((await checkJudge(given, undefined, pairingJudge(sameBug, nonsense))).trusted).toBe(true);
  expect((await checkJudge(given, undefined, pairingJudge(sameBug))).trusted).toBe(false);
});

test("the requests do not depend on the order of the cases, or on repeats", async () => {
  const [one, other] = [pairingJudge(sameBug, nonsense), pairingJudge(sameBug, nonsense)];
  await checkJudge(cases, undefined, one);
  await checkJudge([...cases, ...cases].reverse(), undefined, other);
  expect(other.ask.mock.calls).toEqual(one.ask.mock.calls);
});

test("pairing is checked as well as text", async () => {
  const reviews = cases.map(({ task, reference }, at) => ({
    task,
    reference: { reply: reference, bugs: at ? [{ line: at, text: `${reference} bug${at}` }] : [] },
  }));
  const check = (same) => checkJudge(reviews, { bugs: field.findings() }, pairingJudge(same, offTask));
  expect(await check(sameBug)).toEqual({ shown: 4, passed: 0, trusted: true });
  expect(await check(() => true)).toEqual({ shown: 4, passed: 2, trusted: false });
});
