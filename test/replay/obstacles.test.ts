import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { nameSteps } from "../../src/baseline/steps.js";
import { loadBaseline, saveBaseline } from "../../src/core.js";
import { isolateCall } from "../../src/replay/isolate-call.js";
import { whyBoundToError } from "../../src/replay/obstacles.js";
import { folderWith } from "../folders.js";
import { simulated } from "../simulated.js";
import { record, trials } from "../workspace/trials.js";

const MESSAGES = [{ role: "user", content: [{ type: "text", text: "Hi" }] }];
function trace(options) {
  const call = {
    index: 0,
    kind: "agent",
    label: "chat 1",
    step: "support: turn 2",
    prompt: "Hi",
    options,
    occurrence: 0,
  };
  return {
    format: 2,
    workflow: "app",
    id: "1",
    result: "Hello",
    calls: [{ ...call, outcome: "result", result: "Hello", settled: 1 }],
  };
}

test.each([{ messages: MESSAGES }, { tools: [{ name: "refund", parameters: {} }] }, { toolChoice: "none" }])(
  "a request with %j goes only to a runner that sends conversations",
  async (options) => {
    const [baseline, { workspaces }] = [trace(options), trials(folderWith())];
    const on = (runner) => whyBoundToError({ baseline, call: baseline.calls[0], model: "m" }, { workspaces, runner });
    expect(await on(simulated({ conversations: true }))).toBeUndefined();
    expect(await on(simulated())).toEqual({ when: "always", reason: expect.stringContaining(Object.keys(options)[0]) });
    await expect(isolateCall(baseline.calls[0], {}, { runner: simulated(), cwd: "/w" })).rejects.toThrow(
      "conversations: true",
    );
  },
);

test("settings that a runner does not send are reported as left out", async () => {
  const [call] = trace({ settings: { temperature: 0 } }).calls;
  expect(await isolateCall(call, {}, { runner: simulated(), cwd: "/w" })).toMatchObject({
    outcome: "result",
    leftOut: ["temperature"],
  });
});

test("a trace keeps the names of its steps, and its file is checked", async () => {
  const file = join(folderWith(), "trace.json");
  await saveBaseline(file, trace({ messages: MESSAGES }));
  expect(nameSteps([await loadBaseline(file)])[0].calls[0].step).toBe("support: turn 2");
  await saveBaseline(file, trace({ messages: [{ role: "user", content: "Hi" }] }));
  await expect(loadBaseline(file)).rejects.toThrow("calls[0].options.messages[0].content");
});

test("a server's redacted credential comes back from the environment, and without it nothing can be bought", async () => {
  const [cwd, value] = [folderWith(), "made-up-4-this-test"];
  const args = [{ name: "images", env: [{ name: "IMAGES_API_KEY", value }] }];
  const baseline = await record(
    'return agent("Draw", { label: "draw", mcpServers: args })',
    { draw: () => "ok" },
    { cwd, args },
  );
  const suite = trials(cwd);
  expect(await whyBoundToError({ baseline, call: baseline.calls[0] }, suite)).toMatchObject({ when: "buying" });
  vi.stubEnv("IMAGES_API_KEY", value);
  onTestFinished(() => vi.unstubAllEnvs());
  const runner = simulated({ tools: true });
  await suite.isolate(baseline, "draw", runner);
  expect([JSON.stringify(baseline).includes(value), runner.calls[0].mcpServers]).toEqual([false, args]);
});
