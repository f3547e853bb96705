/** Seeded runs of the product's own waves, control and verdict rule on simulated pass rates. */
export function simulator({ runStudy, defaultTrials, assess }) {
  return async ({ cases: size, control, candidate, uneven, runs, seed = 1 }) => {
    const random = generator(seed);
    const trialsPerCase = defaultTrials(size);
    const recorded = { cost: null, tokens: null, latencyMs: null };
    const cases = Array.from({ length: size }, (_, at) => ({ id: String(at), recorded }));
    const arm = { name: "candidate", judge: null, planned: size * trialsPerCase, crossHarness: false };
    const subject = { kind: "step", step: "step", models: [], available: size, untestable: [] };
    const design = { id: "step", subject, cases, trialsPerCase, perRun: { ...recorded, calls: 1 }, arms: [arm] };
    // Uneven: a quarter of the cases fail 2.5 times as often as the mean, and the others half as often.
    const weight = (id) => (!uneven || size < 4 ? 1 : id % 4 === 0 ? 2.5 : 0.5);
    const draw = (rate, slot) => {
      const outcome = random() < (1 - rate) * weight(slot.case.id) ? "fail" : "pass";
      return { case: slot.case.id, trial: slot.trial, outcome, differences: [], notes: [] };
    };
    const trials = {
      candidate: async (_arm, slot) => draw(candidate, slot),
      control: async (_judge, slots) => slots.map((slot) => draw(control, slot)),
    };
    const counts = { comparable: 0, "not-comparable": 0, inconclusive: 0 };
    for (let run = 0; run < runs; run++) {
      const { study } = await runStudy(design, { margin: 0.1, earlyStop: true }, trials, () => {});
      counts[assess(study, arm, 0.1).verdict]++;
    }
    return { comparable: counts.comparable / runs, notComparable: counts["not-comparable"] / runs };
  };
}

/** A linear congruential generator with the constants of Numerical Recipes. */
export function generator(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
