import { expect, test } from "vitest";
import { conversationExcerpt } from "../../src/study/log/conversation-excerpt.js";
import { caseExcerpt } from "../../src/study/log/excerpts.js";

const rules = (from) => Array.from({ length: 300 }, (_, at) => `Rule ${from + at}: be brief and kind.`).join("\n");
const ticket = (id) => `Ticket ${id}: ${`parcel ${id} is late. `.repeat(20)}`;

test.each([
  ["lines", (id) => `${rules(0)}\n${ticket(id)}\n${rules(300)}\nCustomer number ${id}\n${rules(600)}`],
  ["no spaces", (id) => `${"x".repeat(9000)}${ticket(id)}${"y".repeat(9000)}Customer number ${id}${"z".repeat(9000)}`],
])("a long prompt of %s keeps every part that differs between inputs", (_, prompt) => {
  const { task } = caseExcerpt({ task: prompt(7), reference: null }, [prompt(81), prompt(902)], 4000);
  expect(task).toContain(ticket(7));
  expect(task).toContain("Customer number 7");
  expect(task.slice(0, 200)).toBe(prompt(7).slice(0, 200));
  expect(task.length).toBeLessThanOrEqual(4000);
});

test("a prompt that shares nothing keeps its two ends", () => {
  const { task } = caseExcerpt({ task: rules(0), reference: null }, [ticket(1)], 1000);
  expect(task).toMatch(/^Rule 0:.*characters left out.*Rule 299: be brief and kind\.$/s);
});

test("a long turn of a conversation keeps its input", () => {
  const text = (id) => `${rules(0)}\n${ticket(id)}\n${rules(300)}`;
  const call = { options: { messages: [{ role: "user", content: [{ type: "text", text: text(7) }] }] } };
  expect(JSON.stringify(conversationExcerpt({ call }, [`user: ${text(81)}`], 8000))).toContain(ticket(7));
});
