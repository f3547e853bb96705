// What the judge costs for one verdict on prompts of 5,000 tokens, through the providers' SDKs and a simulated server.
import { cachingServer } from "../caching-server.js";
import { firstRun, load, META, reportOf, suiteProject } from "./projects.js";

const INPUTS = 32;
const POLICY = "Refunds are given within thirty days. ".repeat(526);
const PROMPTS = {
  "that share their start": `${JSON.stringify(POLICY)} + "Answer ticket t" + args.n + "x"`,
  "that share nothing": `"Answer ticket t" + args.n + "x. " + ${JSON.stringify(POLICY)}`,
};
/** The judge that `init` suggests, and the dearer one of its maker. */
const JUDGES = [
  ["anthropic", "claude-sonnet-5-5", "claude-opus-4-8"],
  ["openai", "gpt-5.6-terra", "gpt-5.6-sol"],
];

/** An answer is worse if it does not name the task's ticket. */
function verdictOf(prompt) {
  const [ticket] = /t\d+x/.exec(prompt);
  const [a, b] = ["A", "B"].map((side) => prompt.split(`<answer_${side}>`)[1].split("</answer")[0].includes(ticket));
  return a === b ? "equivalent" : a ? "B_is_worse" : "A_is_worse";
}

export async function judge() {
  const prices = (await load("model/money/prices.js")).priceList();
  const change = (prompt) =>
    `About ${/t\d+x/.exec(prompt)}: it is settled, ${Math.random().toString(36).replace(/\d/g, "")}.`;
  const rows = [];
  for (const [kind, prompt] of Object.entries(PROMPTS)) {
    for (const [provider, model, dearer] of JUDGES) {
      const usedWith = async (options) => {
        const server = await cachingServer(verdictOf, options);
        const routes = `{ sim: runner({ change: ${change} }), ${provider}: lib.${provider}Runner({ baseURL: "${server.url}" }) }`;
        const suite = `candidates: ["sim/small"], judge: "${provider}/${model}", runner: await import("agentprism-evals").then((lib) => lib.modelRouter(${routes}))`;
        const project = await suiteProject(`${META} return agent(${prompt}, { label: "reply" })`, INPUTS, suite, {
          change,
        });
        await firstRun(project).finally(server.close);
        const [{ verdict }] = reportOf(project).suites[0].steps[0].candidates;
        if (verdict === "inconclusive") throw new Error("The verdict is missing.");
        return (id) => server.calls.reduce((sum, usage) => sum + prices.ofTokens(`${provider}/${id}`, usage), 0);
      };
      const [plain, cached] = [await usedWith({ ignoreMarks: true }), await usedWith()];
      const less = (usd) => `${Math.round(100 * (1 - cached(model) / usd))}% less`;
      const dollars = [cached(model), plain(model), plain(dearer)].map((usd) => `$${usd.toFixed(2)}`);
      rows.push([
        `Judging prompts of 5,000 tokens ${kind}, on ${model}, against no cache marks`,
        `${less(plain(model))}; ${less(plain(dearer))} than ${dearer}`,
        "at least 50% less",
        `${dollars[0]}, ${dollars[1]} and ${dollars[2]}`,
      ]);
    }
  }
  return rows;
}
