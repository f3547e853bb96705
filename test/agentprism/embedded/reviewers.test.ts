import { expect, test } from "vitest";
import { run } from "../scripts.js";

const byLabel =
  (answers) =>
  (_prompt, { label }) =>
    answers[label] ?? Promise.reject(new Error("down"));

test("verify cycles its lenses, and leaves failed reviewers out of the share", async () => {
  const answer = byLabel({ "verify 1": { real: true }, "verify 3": { real: false } });
  const { result, asked } = await run(`return verify({ id: 7 }, { reviewers: 3, lens: ["cost", "risk"] })`, { answer });
  expect(result).toEqual({ real: true, realCount: 1, total: 2, votes: [{ real: true }, { real: false }] });
  expect(asked.map(({ prompt }) => /(cost|risk).*\{"id":7\}/s.exec(prompt)[1])).toEqual(["cost", "risk", "cost"]);
  expect(JSON.stringify(asked[0].schema)).toBe(
    `{"type":"object","properties":{"real":{"type":"boolean"},"reason":{"type":"string"}},"required":["real"]}`,
  );
});

test("nothing is real without a vote", async () => {
  const { result } = await run(`return verify("x", { threshold: 0 })`, { answer: byLabel({}) });
  expect(result).toMatchObject({ real: false, total: 0 });
});

test("judgePanel takes the best mean, the first on a tie, and nothing of no attempts", async () => {
  const answer = byLabel({ "judge 2.1": { score: 1 }, "judge 2.2": { score: 0 }, "judge 3.1": { score: 0.5 } });
  const body = `return [await judgePanel(["a", "b", "c"], { judges: 2 }), await judgePanel([])]`;
  expect((await run(body, { answer })).result).toEqual([
    { index: 1, attempt: "b", score: 0.5, judgments: [{ score: 1 }, { score: 0 }] },
    undefined,
  ]);
});

test("completenessCheck shows the task and 4000 characters of the results", async () => {
  const { asked } = await run(`await completenessCheck({ area: "api" }, "#".repeat(5000))`);
  expect(asked[0].label).toBe("completeness critic");
  expect(asked[0].prompt).toMatch(/\{"area":"api"\}.*"#{3999}$/s);
});
