// A user's project with the imported traces of a simulated agent.
import { formatBaseline } from "../../src/baseline/baseline-file.js";
import { answer, PRICES, simulated } from "../simulated.js";
import { importOf } from "../traces/import-of.js";
import { projectWith } from "./project.js";
import { exportOf, playing, spansOf, usual } from "./support-agent.js";

export const RECORDED = "openai/gpt-4.1";
const USAGE = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0, total: 110, cost: 0 };

/** Imports `count` conversations. `run` has the candidate take the given turns, and the control the recorded ones. */
export async function agentProject({ count = 32, recorded = usual, spans = (n) => spansOf(n, recorded(n)) } = {}) {
  const project = await projectWith({ baselines: 0 });
  const numbers = Array.from({ length: count }, (_, at) => at + 1);
  const { baselines } = await importOf(exportOf(numbers.flatMap((n) => spans(n))));
  project.write(Object.fromEntries(baselines.map((one) => [`fixtures/shop/${one.id}.json`, formatBaseline(one)])));

  function runnerOf(candidate, control = recorded) {
    const change = (prompt, options) => {
      if (options.label === "judge") return answer(prompt.replace(/\[\d+\]/g, ""), options);
      options.onUsage(USAGE);
      options.onThoughts([{ kind: "text", text: "Let me look." }]);
      return playing(options.model === "sim/small" ? candidate : control)(prompt, options);
    };
    return simulated({ change, conversations: true });
  }
  const prices = { ...PRICES, [RECORDED]: { input: 10, output: 10 } };
  const run = (candidate, { control = recorded, ...options } = {}) =>
    project.run({
      baselines: "fixtures/shop/*.json",
      candidates: ["sim/small"],
      judge: "sim/judge",
      prices,
      runner: runnerOf(candidate, control),
      ...options,
    });
  return { root: project.root, baselines, prices, runnerOf, run };
}
