import { AsyncLocalStorage } from "node:async_hooks";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import writeFileAtomic from "write-file-atomic";
import { folderWith } from "../../folders.js";
import { run, script } from "../scripts.js";

const exec = { scriptTimeoutMs: 50 };

function hostListener() {
  const listener = vi.fn();
  process.on("unhandledRejection", listener);
  onTestFinished(() => process.off("unhandledRejection", listener));
  return listener;
}

test.each([
  "while (true);",
  `await agent("a"); for (;;) {}`,
  "do try { while (true) {} } catch {} while (true)",
  "while (true) await null;",
  "while (true) await parallel([]);",
  "const again = () => Promise.resolve().then(again, again); await again();",
  "const again = async () => { await null; again(); }; again(); return 1;",
  "await parallel([() => { for (;;); }]); return 1;",
  "await retry(() => 0, { attempts: Infinity, until: () => false });",
  `for (;;) await agent("a", { cwd: 1 }).catch(() => {});`,
  `await workflow(${JSON.stringify(script("for (;;);"))}).catch(() => {});`,
])("an endless loop ends with an error, also under async hooks: %s", async (body) => {
  const ended = await new AsyncLocalStorage().run(1, () => run(body, { exec }));
  expect(ended).toMatchObject({ status: "failed", reason: expect.stringMatching(/endless loop/) });
});

test.each(["await new Promise(() => {});", `await agent("a"); await parallel([() => new Promise(() => {})]);`])(
  "a script that never settles ends with an error: %s",
  async (body) => {
    expect(await run(body)).toMatchObject({ status: "failed", reason: expect.stringMatching(/never settles/) });
  },
);

test("waiting for a model or a person does not count against the script", async () => {
  const slow = () => sleep(120, "ok");
  const body = `const busy = () => { for (let i = 0; i < 500; i++); };
    for (let i = 0; i < 3; i++) { await agent("a"); busy(); await checkpoint("?"); busy(); }`;
  const ended = await run(body, { answer: slow, exec: { scriptTimeoutMs: 100, confirm: slow } });
  expect(ended.status).toBe("completed");
});

test("one run's endless loop does not fail another", async () => {
  const patient = "for (let i = 0; i < 500; i++) await null; return 1;";
  const runs = await Promise.all([
    run(patient, { exec: { scriptTimeoutMs: 200 } }),
    run("for (;;);", { exec: { scriptTimeoutMs: 300 } }),
  ]);
  expect(runs.map(({ status }) => status)).toEqual(["completed", "failed"]);
});

test.each([
  `Promise.reject(new Error("bad shape")); return 1;`,
  `(async () => { await null; throw new Error("bad shape"); })(); await agent("a");`,
  `agent("hard"); await agent("a"); await agent("b");`,
  `parallel([() => agent("hard")]).then(() => {}); await agent("a"); await agent("b");`,
  `await workflow(${JSON.stringify(script(`Promise.reject(new Error("bad shape"));`))});`,
])("an unhandled rejection fails its own run and reaches no one else: %s", async (body) => {
  const host = hostListener();
  const healthy = `await agent("a"); return agent("hard").catch(() => "caught");`;
  const [before, failed, after] = await Promise.all([run(healthy), run(body), run(healthy)]);
  expect(failed).toMatchObject({ errorCode: "SCRIPT_ERROR", reason: expect.stringMatching(/Unhandled.*bad shape/) });
  expect([before.result, after.result]).toEqual(["caught", "caught"]);
  expect(host).not.toHaveBeenCalled();
});

test("a rejection stays with its run while atomic writes replace process.emit", async () => {
  const host = hostListener();
  const file = join(folderWith(), "answer");
  const answer = () => writeFileAtomic(file, "x").then(() => "ok");
  const ended = await run(`await agent("a"); Promise.reject(new Error("dropped"));`, { answer });
  expect(ended.reason).toMatch(/dropped/);
  expect(host).not.toHaveBeenCalled();
});

test("the host's own unhandled rejection still reaches the host", async () => {
  const host = hostListener();
  const answer = () => {
    Promise.reject(new Error("the host's"));
    return sleep(1, "ok");
  };
  expect((await run(`await agent("a")`, { answer })).status).toBe("completed");
  expect(host.mock.calls.map(([error]) => error.message)).toEqual(["the host's"]);
});

test("runs leave process.emit as they found it, and an answer that comes after the end wakes no script", async () => {
  await sleep(1);
  const [host, before] = [hostListener(), Object.getOwnPropertyDescriptor(process, "emit")];
  const late = `checkpoint("Go?").then(() => { throw new Error("late"); }); return 1;`;
  await Promise.all([run(late, { exec: { confirm: () => sleep(10, true) } }), run(`await agent("a")`)]);
  await sleep(30);
  expect([Object.getOwnPropertyDescriptor(process, "emit"), host.mock.calls]).toEqual([before, []]);
});
