import { drawInputs } from "./real-models.js";

/** A guard on a workflow of one step, whose answer is its result. `simulate` is a `simulator`'s. */
export async function redShare(simulate, { draw, broken }, runs, random) {
  let [red, calls] = [0, 0];
  for (let run = 0; run < runs; run++) {
    const inputs = draw().map((rate) => ({ control: rate, today: random() < broken ? 0 : rate }));
    const found = await simulate(inputs, random, { guard: true });
    red += Number(found.verdict !== "comparable" && found.verdict !== "promising");
    calls += found.calls.control + found.calls.today;
  }
  return { red: red / runs, calls: calls / runs };
}

/** By name, functions that give the chance with which the recorded request passes each of `count` inputs. */
export function noises(count, pairs, random) {
  const even = [0, 5, 10].map((noise) => [`${noise}% noise`, () => Array(count).fill(1 - noise / 100)]);
  const models = [...new Set(pairs.filter(({ file }) => /crux/i.test(file)).map(({ control }) => control))];
  const real = () => {
    const model = models[Math.floor(random() * models.length)];
    return drawInputs(model, count, random).map((at) => model.rates[at]);
  };
  return [...even, ...(models.length > 0 ? [["CRUXEval's pass rates", real]] : [])];
}
