// Prints the table of docs/reference/verdicts.md: the product's scorer and rule on real models' answers, with the recorded
// model's mistakes left in, and a simulated reviewer who has the answer key.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { generator } from "../random.js";
import { load, sandbox } from "./projects.js";

const [{ standingsOf }, { scoreAnswer }, { ruledScore }, { stepOutcomes }] = await Promise.all(
  ["verdict/standings.js", "scoring/score-answer.js", "study/trials/ruled-score.js", "study/planning/outcomes.js"].map(
    load,
  ),
);
const SITTINGS = 3;
const { root } = sandbox.project();
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Each reviewer gives, for a difference, whether the recorded and the new answer are right, or leaves it. */
const REVIEWERS = {
  None: () => undefined,
  Right: (truth) => truth,
  "Stops halfway": (truth, { at, all }) => (at < all / 2 ? truth : undefined),
  "Wrong one time in ten": (truth, { random }) => {
    const others = [0, 1, 2, 3].map((bits) => [bits > 1, bits % 2 > 0]).filter((one) => `${one}` !== `${truth}`);
    return random() < 0.1 ? others[Math.floor(random() * 3)] : truth;
  },
};

function pairsIn(folder) {
  const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const [mmlu, bfcl] = [read("answers/mmlu.json"), read("labels/bfcl-single-call.json")];
  const letters = { type: "object", properties: { answer: { enum: ["A", "B", "C", "D"] } }, required: ["answer"] };
  const parameters = bfcl.gold.map((accepted) => {
    const args = Object.entries(Object.values(accepted)[0]);
    const required = args.filter(([, values]) => !values.includes("")).map(([name]) => name);
    return { properties: Object.fromEntries(args.map(([name]) => [name, {}])), required };
  });
  const sets = {
    MMLU: Object.values(mmlu.models).map(({ answer, correct, price, tokens }) => ({
      answers: answer.map((one) => one && { answer: one }),
      correct,
      cost: mean(tokens.map(([input, output]) => input * price.input + output * price.output)),
      shapeAt: () => ({ schema: letters }),
    })),
    BFCL: Object.entries(bfcl.answers).map(([name, answers]) => ({
      answers: answers.map((toolCalls) => (toolCalls ? { toolCalls } : "It answered in text.")),
      correct: bfcl.correct[name],
      cost: bfcl.cost[name],
      shapeAt: (at) => ({ tools: [{ name: answers[at]?.[0]?.name ?? "", parameters: parameters[at] }] }),
    })),
  };
  return Object.entries(sets).flatMap(([set, models]) =>
    models.flatMap((recorded) =>
      models
        .filter(({ cost }) => cost < recorded.cost)
        .map((candidate) => {
          const gap = mean(recorded.correct) - mean(candidate.correct);
          return { set, recorded, candidate, gap, inputs: set === "MMLU" ? 300 : 200, scores: new Map() };
        }),
    ),
  );
}

/** One answer's score under some rulings. The data has one sample of each model, so the control repeats the recording. */
async function scoreOf({ recorded, scores }, at, answer, ruled = []) {
  const key = `${at} ${answer === recorded.answers[at]} ${ruled}`;
  if (scores.has(key)) return scores.get(key);
  const reference = recorded.answers[at];
  const call = { prompt: `${at}`, step: "step", options: recorded.shapeAt(at), result: reference };
  const rulingOf = (_, one) => ruled[Number(JSON.stringify(one.answer) !== JSON.stringify(reference))];
  const compare = () => scoreAnswer({ task: "", reference, answer, ...recorded.shapeAt(at) });
  const work = { source: { baseline: { calls: [call] } }, call };
  scores.set(key, await ruledScore({ root, rulingOf }, { work, answer }, compare));
  return scores.get(key);
}

/** Runs a study, reviews it and runs it again, until it is `comparable` or the sittings are used up. */
async function reviewed(pair, reviewer, random) {
  const { recorded, candidate, set } = pair;
  const order = recorded.answers.flatMap((answer, at) => (answer ? [[random(), at]] : [])).sort(([a], [b]) => a - b);
  const drawn = order.slice(0, pair.inputs).map(([, at]) => at);
  const shapeOf = (at) => ({ ...recorded.shapeAt(at), reference: recorded.answers[at] });
  const outcomes = stepOutcomes(drawn.map(shapeOf));
  const price = { cost: null, tokens: null, latencyMs: null };
  const study = {
    subject: { kind: "step" },
    cases: drawn.map((at) => ({
      id: at,
      baseline: at,
      input: at,
      recorded: price,
      outcomes: outcomes.recorded(shapeOf(at)),
    })),
    candidates: [{ name: set, judge: null }],
    rules: { margin: 0.1, earlyStop: true, control: true, gated: true },
  };
  const rulings = new Map();
  for (let sittings = 0; ; sittings++) {
    // A verdict sees only the trials that it asks for, so all are laid out at once.
    const sides = { candidate: new Map(), control: new Map(), self: new Map() };
    for (const at of drawn)
      for (const [side, scores] of Object.entries(sides)) {
        const answer = (side === "candidate" ? candidate : recorded).answers[at];
        scores.set(`${at}`, [answer, await scoreOf(pair, at, answer, side === "self" ? [] : rulings.get(at))]);
      }
    const trialIn = (scores, key) => {
      const [trial, at] = key.split(" ").map(Number);
      const [answer, score] = scores.get(`${at}`);
      score.outcomes ??= outcomes.earned(shapeOf(at), { ...score, answer });
      return { ...score, case: at, trial };
    };
    const of = (side) => ({
      get: (key) => trialIn(sides[side.self ? "self" : side.candidate ? "candidate" : "control"], key),
    });
    const [standing] = standingsOf(study, { of });
    const calls = standing.comparison.trials("candidate").length + standing.comparison.trials("control").length;
    const open = new Set(
      standing.comparison.trials("candidate").flatMap((one) => (one.review?.difference ? one.case : [])),
    );
    const before = rulings.size;
    if (standing.verdict !== "comparable" && sittings < SITTINGS)
      for (const [at, id] of [...open].entries()) {
        const choice = reviewer([recorded.correct[id] === 1, candidate.correct[id] === 1], {
          at,
          all: open.size,
          random,
        });
        if (choice) rulings.set(id, choice);
      }
    if (rulings.size === before) return { ...standing, sittings, rulings: before, calls };
  }
}

/** Prints the table, for the models in `folder`. */
export async function printRulingsTable(folder) {
  const pairs = pairsIn(folder);
  /** For each row, how many studies are run, and which pairs take turns in them. */
  const rows = {
    "MMLU, within 2 points": [240, ({ set, gap }) => set === "MMLU" && Math.abs(gap) <= 0.02],
    "BFCL, at most half a point worse": [108, ({ set, gap }) => set === "BFCL" && gap <= 0.005],
    "9 to 12 points worse": [104, ({ gap }) => gap >= 0.09 && gap < 0.12],
    "10 points worse or more": [104, ({ gap }) => gap >= 0.1],
  };
  console.log(
    "\n| Cheaper model | Pairs | Reviewer | `comparable` | `not-comparable` | `to-review` | Rulings | Sittings | Calls |",
  );
  console.log(`|${" --- |".repeat(9)}`);
  for (const [name, [runs, holds]] of Object.entries(rows))
    for (const [who, reviewer] of Object.entries(REVIEWERS)) {
      const [own, random, ends] = [pairs.filter(holds), generator(1), []];
      for (let run = 0; run < runs; run++) ends.push(await reviewed(own[run % own.length], reviewer, random));
      const share = (is) => `${(mean(ends.map((end) => Number(is(end)))) * 100).toFixed(1)}%`;
      const shares = ["comparable", "not-comparable", "to-review"].map((what) =>
        share(({ verdict, cause }) => verdict === what || cause?.kind === what),
      );
      const counts = ["rulings", "sittings", "calls"].map((what) =>
        mean(ends.map((end) => end[what])).toFixed(Number(what === "sittings")),
      );
      console.log(`| ${[name, own.length, who, ...shares, ...counts].join(" | ")} |`);
    }
}
