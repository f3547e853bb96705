import { expect, it, onTestFinished } from "vitest";
import { anthropicRunner } from "../../../src/model/providers/anthropic.js";
import { openaiRunner } from "../../../src/model/providers/openai.js";
import { judgeFreeText } from "../../../src/scoring/judge/judge.js";
import { judgePrompt } from "../../../src/scoring/judge/judge-prompt.js";
import { openContext } from "../../../src/study/context.js";
import { askJudge } from "../../../src/study/trials/judges.js";
import { cachingServer } from "../../caching-server.js";
import { folderWith } from "../../folders.js";

const POLICY = "Refunds are given within thirty days. ".repeat(526);
const JUDGES = [
  ["anthropic/claude-sonnet-5-5", anthropicRunner],
  ["openai/gpt-5.6-terra", openaiRunner],
];

async function open(model, runnerOf, root = folderWith()) {
  const server = await cachingServer(() => "equivalent");
  const context = openContext({ runner: runnerOf({ baseURL: server.url }) }, { root });
  onTestFinished(() => Promise.all([server.close(), context.close()]));
  const ask = askJudge(context, { model }, { scope: { sample: "s", trial: 1 } });
  const judge = (task, answer = "Sure") =>
    judgeFreeText(task, [{ path: "", reference: "Yes", answer }], { model, ask });
  return { judge, calls: server.calls, root };
}
const writes = (calls) => calls.filter(({ cacheWrite }) => cacheWrite > 4000).length;

it.each(JUDGES)("has %s write a task once, for both orders and all candidates", async (model, runnerOf) => {
  const { judge, calls } = await open(model, runnerOf);
  await Promise.all([judge(POLICY), judge(POLICY, "Certainly")]);
  expect(calls.map(({ cacheRead }) => cacheRead > 5000)).toEqual([false, true, true, true]);
  expect(calls[1].cacheWrite).toBe(0);
  expect(calls[0].prompt).toContain(judgePrompt({ task: POLICY, first: "Yes", second: "Sure" }));
});

it.each(JUDGES)("has %s write what a burst of inputs shares only twice", async (model, runnerOf) => {
  const { judge, calls } = await open(model, runnerOf);
  await Promise.all([10, 11, 12, 2, 3, 4, 5, 6].map((n) => judge(`${POLICY}Ticket ${n}`)));
  expect([calls.length, writes(calls)]).toEqual([16, 2]);
});

it("does not take a stored judgement for an entry in the cache", async () => {
  const before = await open(...JUDGES[0]);
  await before.judge(POLICY);
  const { judge, calls } = await open(...JUDGES[0], before.root);
  await judge(POLICY);
  expect(calls).toEqual([]);
  await judge(POLICY, "Certainly");
  expect([calls.length, writes(calls)]).toEqual([2, 1]);
});
