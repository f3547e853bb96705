// Has the product's loop choose a cascade on real models' answers, and runs its policy on inputs that it did not see.

const sum = (values) => values.reduce((total, value) => total + value, 0);
const LETTERS = ["A", "B", "C", "D"];

/** MMLU's questions. An answer that was no letter breaks the schema. */
export function mmlu({ gold, models }) {
  const replyOf = ({ answer, logprob, tokens, price }, at) => ({
    answer: { letter: answer[at] },
    logprobs: [{ token: `${answer[at]}`, logprob: logprob[at] }],
    cost: (tokens[at][0] * price.input + tokens[at][1] * price.output) / 1e6,
  });
  return gold.map((letter, at) => ({
    prompt: "?".repeat(4 * models["gpt-4o"].tokens[at][0]),
    options: { schema: SCHEMA },
    known: { letter },
    replies: Object.fromEntries(Object.entries(models).map(([name, model]) => [name, replyOf(model, at)])),
  }));
}
const SCHEMA = { type: "object", properties: { letter: { enum: LETTERS } } };

/** BFCL's requests, which come with no log-probabilities and no sizes. The right tool's parameters are made from its key. */
export function bfcl({ answers, correct, cost, gold }) {
  return gold.map((accepted, at) => {
    const [name, args] = Object.entries(accepted)[0];
    const properties = Object.fromEntries(Object.keys(args).map((key) => [key, {}]));
    const required = Object.keys(args).filter((key) => !args[key].includes(""));
    const replyOf = (name) => ({
      answer: answers[name][at] ? { toolCalls: answers[name][at] } : "No call.",
      logprobs: [],
      cost: cost[name],
      correct: correct[name][at],
    });
    return {
      prompt: "?",
      options: { tools: [{ name: name.replaceAll(".", "_"), parameters: { properties, required } }] },
      replies: Object.fromEntries(Object.keys(answers).map((name) => [name, replyOf(name)])),
    };
  });
}

/** The same inputs with simulated models, which give the recorded letter or else any, with any confidence. */
export function withUseless(inputs, recorded, names, random) {
  return inputs.map((input) => {
    const { answer, cost } = input.replies[recorded];
    const replyOf = (at) => ({
      answer: random() < at / 20 ? answer : { letter: LETTERS[Math.floor(random() * 4)] },
      logprobs: [{ token: "?", logprob: Math.log(1 - random()) }],
      cost: cost / 20,
    });
    return {
      ...input,
      replies: { ...input.replies, ...Object.fromEntries(names.map((name, at) => [name, replyOf(at)])) },
    };
  });
}

/** `product` has the functions of the product that are named here. */
export function cascadeSimulator({
  runStudy,
  createBudget,
  withCascades,
  assess,
  cheapestPlan,
  compareCase,
  cascadeRunner,
}) {
  const rules = { margin: 0.1, earlyStop: true, control: true };
  const setup = { context: { budget: createBudget(), store: { mode: "auto" } }, judges: [], options: {}, rules };
  const outcomesOf = ({ letter }) => (letter ? [letter] : []);
  const outcomeOf = (passes) => (passes ? "pass" : "fail");

  /** The benchmark's own labels stand in for the judge. The control can only repeat the recorded answer. */
  function trialOf(input, { answer, cost, correct }, { recorded, isKnown }) {
    const allowed = correct >= input.replies[recorded].correct ? ["pass", "needs-judge"] : ["pass"];
    const matches = (a, b) => allowed.includes(compareCase(a, b, input.options).outcome);
    const reference = input.replies[recorded].answer;
    const isRight = (one) => matches(isKnown ? input.known : reference, one);
    const compared = { outcome: outcomeOf(matches(reference, answer)) };
    const review = isKnown ? { by: "expected", wrongRecording: !isRight(reference), compared } : undefined;
    const price = { cost, tokens: null, latencyMs: null };
    return {
      outcome: outcomeOf(isRight(answer)),
      fault: "fields",
      review,
      price,
      outcomes: outcomesOf(answer),
      differences: [],
      notes: [],
    };
  }

  async function choose(inputs, terms) {
    const { recorded, candidates } = terms;
    const cases = inputs.map(
      (
        {
          replies: {
            [recorded]: { cost, answer },
          },
        },
        at,
      ) => ({
        id: `${at}`,
        baseline: `${at}`,
        input: `${at}`,
        recorded: { cost, tokens: null, latencyMs: null },
        outcomes: outcomesOf(answer),
      }),
    );
    const perRun = { cost: sum(cases.map((one) => one.recorded.cost)) / cases.length, calls: 1 };
    const subject = { kind: "step", step: "step", name: "step", models: [], untestable: [] };
    const named = candidates.map((name) => ({ name, judge: null }));
    let spent = 0;
    const plain = {
      study: { id: "step", subject, cases, candidates: named, rules, perRun, options: named.length },
      referenceOf: () => ({ task: "", reference: null }),
      workOf: (_, slot) => ({ source: {}, call: { ...inputs[slot.case.id], options: { model: recorded } } }),
      callsOf: () => [],
      sampleOf: () => ({}),
      async answer(side, slot) {
        const input = inputs[slot.case.id];
        const reply = input.replies[side.candidate ?? recorded];
        spent += side.self ? 0 : reply.cost;
        return { slot, input, reply, answer: reply.answer, calls: [{ ...input, ...reply, attempts: 1 }] };
      },
      scorer:
        () =>
        ({ slot, input, reply, signals }) => ({
          trial: { case: slot.case.id, trial: slot.trial, ...trialOf(input, reply, terms), signals },
          receipts: [],
        }),
    };
    const planned = withCascades(plain, "step", new Map(candidates.map((model) => [model, { model }])));
    const standings = await runStudy(setup, planned, {
      schedule: (trial) => trial({}),
      log() {},
      room: { trial: 200, case: 200 },
    });
    const found = standings.map((one) => ({
      ...one.comparison.candidate,
      model: one.comparison.candidate.name,
      ...assess(one),
    }));
    const [swap] = cheapestPlan([{ step: "step", candidates: found }]);
    return { advised: found.find(({ model }) => model === swap?.model), spent: spent / perRun.cost };
  }

  /** What production would see on some inputs: the share of the cost that is saved, and the gap. */
  async function deploy({ policy, model }, inputs, terms) {
    let [cost, gap] = [0, 0];
    for (const input of inputs) {
      const run = async (_, { model, onLogprobs }) => {
        cost += input.replies[model].cost;
        onLogprobs?.(input.replies[model].logprobs);
        return input.replies[model].answer;
      };
      const asked = { ...input.options, label: "step", model: policy ? terms.recorded : model };
      let answerer = model;
      const onDecision = ({ kept }) => {
        answerer = kept ? policy.first.model : terms.recorded;
      };
      await (policy ? cascadeRunner(policy, { run }, { onDecision }) : { run }).run(input.prompt, asked);
      const points = (reply) => Number(trialOf(input, reply, terms).outcome === "pass");
      gap += points(input.replies[terms.recorded]) - points(input.replies[answerer]);
    }
    return {
      saving: 1 - cost / sum(inputs.map(({ replies }) => replies[terms.recorded].cost)),
      gap: gap / inputs.length,
    };
  }

  /** One study on `count` inputs that are drawn from `all`. Its advice is judged on the rest, and its interval on all too. */
  return async (all, { count = 300, ...terms }, random) => {
    const order = all
      .map((input) => ({ input, place: random() }))
      .sort((a, b) => a.place - b.place)
      .map(({ input }) => input);
    const { advised, spent } = await choose(order.slice(0, count), terms);
    if (!advised) return { saving: 0, gap: 0, spent };
    const [seen, unseen] = [
      await deploy(advised, order.slice(0, count), terms),
      await deploy(advised, order.slice(count), terms),
    ];
    const { baseline, low, high } = advised.cost;
    const holds = (saving) => -high / baseline <= saving + 1e-9 && saving - 1e-9 <= -low / baseline;
    const whole = (seen.saving * count + unseen.saving * (all.length - count)) / all.length;
    return {
      ...unseen,
      spent,
      rule: advised.policy?.keep.rule ?? "plain",
      holdsUnseen: holds(unseen.saving),
      holdsAll: holds(whole),
    };
  };
}
