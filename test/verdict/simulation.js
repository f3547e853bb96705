/** Runs the product's own loop on simulated models. `product` has `runStudy` and `createBudget`. */
export function simulator({ runStudy, createBudget }) {
  const rules = { margin: 0.1, earlyStop: true, control: true };
  const recorded = { cost: null, tokens: null, latencyMs: null };
  const setup = { context: { budget: createBudget(), store: { mode: "auto" } }, judges: [], options: {}, rules };

  /** `inputs` holds, for each input, the chance that the control passes a trial of it and that the candidate does. */
  return async (inputs, random) => {
    const cases = inputs.map((_, at) => ({ id: `${at}`, baseline: `${at}`, input: `${at}`, recorded, outcomes: [] }));
    const subject = { kind: "step", step: "step", name: "step", models: [], untestable: [] };
    const planned = {
      study: { id: "step", subject, cases, candidates: [{ name: "candidate", judge: null }], rules },
      referenceOf: () => ({ task: "", reference: null }),
      workOf: (side, slot) => ({ role: "candidate" in side ? "candidate" : "control", slot, source: {} }),
      callsOf: () => [],
    };
    const calls = { candidate: 0, control: 0 };
    const means = {
      async harness({ role, slot }) {
        calls[role]++;
        const trial = { case: slot.case.id, trial: slot.trial, outcome: "pass", differences: [], notes: [] };
        return {
          passes: random() < inputs[slot.case.id][role],
          artifacts: { substitution: { trial, receipts: [] }, report: {} },
        };
      },
      judges: async ({ passes }) => [{ name: "simulated", score: Number(passes) }],
      schedule: (trial) => trial(),
      log() {},
      room: { trial: 200, case: 200 },
    };
    const [{ verdict }] = (await runStudy(setup, planned, means)).standings;
    return { verdict, calls };
  };
}
