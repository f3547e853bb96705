import { expect, test } from "vitest";
import { renderMarkdown } from "../../src/report/markdown.js";
import { suiteNotes } from "../../src/report/notes.js";
import { answer, simulated } from "../simulated.js";
import { agentProject } from "../study/agent-project.js";
import { projectWith, reportOf } from "../study/project.js";
import { playing, spansOf, usual } from "../study/support-agent.js";

test("the short report of traces names the settings that were not sent, and says that it guards no prompt", async () => {
  const body = () => ({ stop: ["END"], min_p: 0.1 });
  const { run } = await agentProject({ count: 2, spans: (n) => spansOf(n, usual(n), { body }) });
  const change = (prompt, options) => {
    if (options.label === "judge") return answer(prompt, options);
    if (options.model === "sim/small") options.onLeftOut(["stop"]);
    return playing(usual)(prompt, options);
  };
  const { suite } = await run(usual, { runner: simulated({ change, conversations: true }) });
  const notes = suiteNotes(suite, false).join("\n");
  const posted = renderMarkdown(reportOf(suite));
  for (const text of [notes, posted])
    expect(text).toMatch(/support: these recorded settings are sent to no model: .*min_p/);
  for (const text of [notes, posted]) expect(text).toMatch(/does not take stop[\s\S]*cannot guard a prompt/);
});

test("the report of a script does not say so", async () => {
  const { suite } = await (await projectWith({ baselines: 1 })).run({ candidates: ["sim/small"], steps: ["classify"] });
  expect(suiteNotes(suite, true).join("\n")).not.toContain("cannot guard");
});

test("a traced request is marked to be sent as it was written, and that of a script is not", async () => {
  const { run } = await agentProject({ count: 1 });
  const runner = simulated({ change: playing(usual), conversations: true });
  await run(usual, { runner });
  const { calls } = await (await projectWith({ baselines: 1 })).run({ candidates: ["sim/small"], steps: ["classify"] });
  const marks = (some) => [...new Set(some.map(({ writtenFor }) => writtenFor))];
  expect([marks(runner.calls), marks(calls)]).toEqual([["openai/gpt-4.1"], [undefined]]);
});
