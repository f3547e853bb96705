// Pairs of real models, and inputs for them, from public results that say how often each model passed each input.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The rows of the table: which true gaps each holds. */
export const ROWS = {
  "The same model": (pair) => pair.isSame,
  "Up to 3 points": (pair) => !pair.isSame && pair.gap <= 0.03,
  "3 to 10 points": ({ gap }) => gap > 0.03 && gap <= 0.1,
  "10 to 15 points": ({ gap }) => gap > 0.1 && gap <= 0.15,
  "15 to 25 points": ({ gap }) => gap > 0.15 && gap <= 0.25,
  "Over 25 points": ({ gap }) => gap > 0.25,
};

/** The six best models of each file in `folder` as the recorded one, against every model of that file. */
export function pairsIn(folder) {
  return readdirSync(folder).flatMap((file) => {
    const { models, samplesPerInput, cost } = JSON.parse(readFileSync(join(folder, file), "utf8"));
    const all = Object.entries(models).map(([name, passes]) => ({
      name,
      cost: cost[name],
      rates: passes.map((count) => count / samplesPerInput),
    }));
    all.sort((a, b) => sum(b.rates) - sum(a.rates));
    return all.slice(0, 6).flatMap((control) =>
      all.map((candidate) => ({
        file,
        control,
        candidate,
        isSame: control === candidate,
        gap: sum(control.rates.map((rate, at) => rate * (rate - candidate.rates[at]))) / sum(control.rates),
      })),
    );
  });
}

/** The positions of `count` inputs, each drawn as often as the recorded model gets it right. */
export function drawInputs({ rates }, count, random) {
  const drawn = [];
  while (drawn.length < count) {
    const at = Math.floor(random() * rates.length);
    if (random() < rates[at]) drawn.push(at);
  }
  return drawn;
}

/** The share of each verdict, and the mean number of calls, over `runs` studies whose inputs `draw` gives. */
export async function measure(simulate, draw, runs, random) {
  const totals = { comparable: 0, promising: 0, "not-comparable": 0, inconclusive: 0, calls: 0, control: 0 };
  for (let run = 0; run < runs; run++) {
    const { verdict, calls } = await simulate(draw(), random);
    totals[verdict]++;
    totals.calls += calls.candidate + calls.control;
    totals.control += calls.control;
  }
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / runs]));
}

/** Makes the function that draws `count` inputs for one of `pairs`. */
export function drawFrom(pairs, count, random) {
  return () => {
    const { control, candidate } = pairs[Math.floor(random() * pairs.length)];
    return drawInputs(control, count, random).map((at) => ({
      control: control.rates[at],
      candidate: candidate.rates[at],
    }));
  };
}
