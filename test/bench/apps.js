// What the proxy adds to an app's calls, with OpenAI's client and a simulated provider on loopback.
import { pathToFileURL } from "node:url";
import { openProvider } from "../apps/provider.js";
import { load, run, sandbox } from "./projects.js";
import { race, seconds, timed } from "./timing.js";

const CALLS = 200;
const RUNS = 100;
const APP = `import OpenAI from "openai";
export async function app({ n, calls }, { env }) {
  const client = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: env.OPENAI_API_KEY });
  const answers = [];
  for (let at = 0; at < calls; at++) {
    const messages = [
      { role: "system", content: "Refunds are given within thirty days. ".repeat(50) + new Date().toISOString() },
      { role: "user", content: "Ticket " + n + ", part " + at },
    ];
    answers.push((await client.chat.completions.create({ model: "gpt-4.1", messages })).choices[0].message.content);
  }
  return answers;
}`;

/** The provider is in this process too, so its CPU time is on both sides. */
async function withCpu(work) {
  const before = process.cpuUsage();
  const { ms } = await timed(work);
  const { user, system } = process.cpuUsage(before);
  return { ms, cpu: (user + system) / 1000 };
}

export async function apps() {
  const { openaiRunner, recordApp, saveBaseline } = await load("core.js");
  const provider = await openProvider(() => "billing");
  const project = sandbox.project({
    "app.js": APP,
    "evals/a.eval.ts": `import { describeSubstitution } from "agentprism-evals";
      import { app } from "../app.js";
      await describeSubstitution("bench", { baselines: "fixtures/bench", app });`,
  });
  const { app } = await import(pathToFileURL(project.path("app.js")).href);
  const runner = openaiRunner({ baseURL: provider.env.OPENAI_BASE_URL });
  const record = (args) => recordApp(app, { workflow: "bench", args, runner });
  const [proxied, direct] = await race(
    5,
    () => withCpu(() => record({ n: 0, calls: CALLS })),
    () => withCpu(() => app({ n: 0, calls: CALLS }, provider)),
  );
  for (let n = 1; n <= RUNS; n++)
    await saveBaseline(project.path(`fixtures/bench/${n}.json`), await record({ n, calls: 3 }));
  await provider.close();
  const [replay] = await race(3, () => run(project, 0));
  const each = (ms) => `${(ms / CALLS).toFixed(1)} ms`;
  return [
    [
      "What the proxy adds to a recorded call",
      each(proxied.ms - direct.ms),
      "under 5 ms",
      `${each(proxied.ms)} and ${each(direct.ms)}; CPU ${each(proxied.cpu)} and ${each(direct.cpu)}`,
    ],
    [
      "A free replay of 100 runs of a function, 3 calls each",
      seconds(replay.ms),
      "under 5 s",
      `CPU ${seconds(replay.cpu)}`,
    ],
  ];
}
