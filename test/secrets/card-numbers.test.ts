import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { redactor } from "../../src/secrets/secrets.js";
import { META, projectWith } from "../study/project.js";

const MARK = /\[redacted:\w{8}\]/g;

// The numbers are those that payment providers publish for tests.
test.each([
  ["Charge 4111111111111111.", "Charge ▮."],
  ["4111 1111 1111 1111 12/29", "▮ 12/29"],
  ["4111 1111 1111 1111 123", "▮ 123"],
  ["order 5555-5555-5555-4444", "order ▮"],
  ["17,2223003122003222,paid", "17,▮,paid"],
  ["3782 822463 10005 or 378282246310005", "▮ or ▮"],
  ['{"note":"mine:\\n6011111111111117"}', '{"note":"mine:\\n▮"}'],
  ["card_id=3566002020360505", "card_id=▮"],
  ["Visa 4222222222222", "Visa ▮"],
])("the card number in %j is redacted", (text, wanted) => {
  expect(redactor()(text).replace(MARK, "▮")).toBe(wanted);
});

test.each([
  "4111 1111 1111 1112",
  "at 1767225600008, or 1767225600000008, or 20270101080005",
  "9111111111111110",
  "ch_4111111111111111 and ORD-4111111111111111 and /orders/4111111111111111",
  "order number: 4111111111111111",
  "0.4111111111111111",
  "barcode 4222222222222",
  "41111111-1111-4111-8111-411111111111",
  { traceId: "4111111111111111", user_id: "4111111111111111" },
])("%j is left as it is", (value) => {
  expect(redactor()(value)).toEqual(value);
});

const CARD = "4111 1111 1111 1111";
const filesIn = (folder) => readdirSync(folder).map((name) => `${folder}/${name}`);
const textIn = (folder) =>
  filesIn(folder)
    .map((file) => readFileSync(file, "utf8"))
    .join();

/** Leaves the files as release 0.2.0 wrote them. */
function putCardBack(folder) {
  for (const file of filesIn(folder)) writeFileSync(file, readFileSync(file, "utf8").replace(MARK, CARD));
}

test("a baseline that holds a card number is asked as before, and what is stored or reported has none", async () => {
  const script = `${META} return agent("Refund ${CARD} for " + args.n, { label: "reply" });`;
  const project = await projectWith({ script, baselines: 3 });
  expect(textIn("fixtures/triage")).not.toContain(CARD);
  putCardBack("fixtures/triage");
  const options = { candidates: ["sim/small"], judge: "sim/judge", confirm: false };

  const first = await project.run(options);
  expect([first.calls[0].prompt, first.finding.verdict]).toEqual([expect.stringContaining(CARD), "promising"]);
  expect(textIn("fixtures/answers") + JSON.stringify(first.suite)).not.toContain(CARD);

  putCardBack("fixtures/answers");
  const second = await project.run(options);
  expect([second.calls, second.finding.trials]).toEqual([[], first.finding.trials]);
  expect(JSON.stringify(second.suite)).not.toContain(CARD);
});
