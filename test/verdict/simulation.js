/** Runs the product's own loop on simulated models. `product` has `runStudy` and `createBudget`. */
export function simulator({ runStudy, createBudget }) {
  const rules = { margin: 0.1, earlyStop: true, control: true };
  const recorded = { cost: null, tokens: null, latencyMs: null };
  const setup = { context: { budget: createBudget(), store: { mode: "auto" } }, judges: [], options: {}, rules };

  /** `inputs` holds, for each input, the chance that the `control` passes a trial of it, and each candidate's by name. */
  return async (inputs, random) => {
    const names = Object.keys(inputs[0]);
    const candidates = names.filter((name) => name !== "control").map((name) => ({ name, judge: null }));
    const cases = inputs.map((_, at) => ({ id: `${at}`, baseline: `${at}`, input: `${at}`, recorded, outcomes: [] }));
    const subject = { kind: "step", step: "step", name: "step", models: [], untestable: [] };
    const answers = new Map();
    const planned = {
      study: { id: "step", subject, cases, candidates, rules },
      referenceOf: () => ({ task: "", reference: null }),
      workOf: () => ({ source: {} }),
      callsOf: () => [],
      async answer(side, slot) {
        const said = (trial) => answers.get(`${slot.case.id} ${trial}`);
        // Two wrong answers are taken to be the same one half of the time.
        if (side.self) return { slot, passes: said(1) === said(slot.trial) && (said(1) || random() < 0.5) };
        const role = side.candidate ?? "control";
        const passes = random() < inputs[slot.case.id][role];
        calls[role]++;
        if (role === "control") answers.set(`${slot.case.id} ${slot.trial}`, passes);
        return { slot, passes };
      },
      scorer: () => scored,
    };
    const calls = Object.fromEntries(names.map((name) => [name, 0]));
    const run = { schedule: (trial) => trial({}), log() {}, room: { trial: 200, case: 200 } };
    const verdicts = (await runStudy(setup, planned, run)).map(({ verdict }) => verdict);
    return { verdict: verdicts[0], verdicts, calls };
  };
}

function scored({ slot, passes }) {
  const outcome = passes ? "pass" : "fail";
  return {
    trial: {
      case: slot.case.id,
      trial: slot.trial,
      outcome,
      fault: passes ? undefined : "fields",
      differences: [],
      notes: [],
    },
    receipts: [],
  };
}
