/** Runs the product's own loop on simulated models. `product` has `runStudy` and `createBudget`. */
export function simulator({ runStudy, createBudget }) {
  const rules = { margin: 0.1, earlyStop: true, control: true };
  const recorded = { cost: null, tokens: null, latencyMs: null };
  const setup = { context: { budget: createBudget(), store: { mode: "auto" } }, judges: [], options: {}, rules };

  /** `inputs` holds, for each input, the chance that the `control` passes a trial of it, and each candidate's by name. */
  return async (inputs, random, { guard = false } = {}) => {
    const names = Object.keys(inputs[0]);
    const candidates = names.filter((name) => name !== "control").map((name) => ({ name, judge: null }));
    const cases = inputs.map((_, at) => ({ id: `${at}`, baseline: `${at}`, input: `${at}`, recorded, outcomes: [] }));
    const subject = { kind: "step", step: "step", name: "step", models: [], untestable: [] };
    const [answers, stored] = [new Map(), new Map()];
    const planned = {
      study: { id: "step", subject, cases, candidates, rules },
      referenceOf: () => ({ task: "", reference: null }),
      workOf: () => ({ source: {} }),
      callsOf: () => [],
      async answer(side, slot) {
        const key = JSON.stringify([side, slot.case.id, slot.trial]);
        if (!stored.has(key)) stored.set(key, this.buy(side, slot));
        return stored.get(key);
      },
      buy(side, slot) {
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
    const verdicts = (await runStudy(setup, guard ? guarded(planned) : planned, run)).map(({ verdict }) => verdict);
    return { verdict: verdicts[0], verdicts, calls };
  };
}

/** A workflow whose result is the answer of its one step, which a script has changed. */
function guarded(step) {
  const { cases, candidates, ...study } = step.study;
  const subject = { kind: "workflow", swaps: {}, steps: [], guard: true, script: {} };
  const runs = cases.map((one) => ({ ...one, changed: [one.input] }));
  const whole = {
    ...study,
    id: "workflow",
    subject,
    cases: runs,
    candidates: [{ ...candidates[0] }],
    steps: [step.study],
  };
  return { ...step, study: whole, steps: [step] };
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
