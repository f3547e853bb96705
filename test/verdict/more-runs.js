/** Checks "record N more runs" on simulated inputs, by recording them. `product` has the rule and what it needs. */
export function moreRunsChecker({ nextRound, assess, withLikelyRuns, Trials }) {
  const recorded = { cost: null, tokens: null, latencyMs: null };
  const candidate = { name: "small", judge: null };

  /** `passes` says for each input whether the candidate and the control do. */
  function assessed(passes, rules = {}) {
    const cases = passes.map((_, at) => ({ id: `${at}`, baseline: `${at}`, input: `${at}`, recorded, outcomes: [] }));
    const study = {
      subject: { kind: "step", step: "step", name: "step", models: [], untestable: [] },
      cases,
      candidates: [candidate],
      rules: { margin: 0.1, earlyStop: true, control: true, trials: 1, ...rules },
      perRun: { ...recorded, calls: 1 },
    };
    const trials = new Trials();
    for (const [at, own] of passes.entries())
      for (const [role, side] of [{ candidate: "small" }, { controlFor: null }].entries())
        trials.add(side, { case: `${at}`, trial: 1, outcome: own[role] ? "pass" : "fail", differences: [], notes: [] });
    const standing = nextRound(study, candidate, trials);
    return withLikelyRuns(standing.comparison, assess(standing));
  }

  /** Of the studies that end for want of inputs: how many give a range, and how many of those its upper end settles. */
  function check(studies, random) {
    const counts = { open: 0, ranges: 0, settled: 0 };
    for (let at = 0; at < studies; at++) {
      const [gap, inputs] = [random() ** 2 * 0.3, 8 + Math.floor(random() * 80)];
      const passes = Array.from({ length: 400 }, () => [random() >= gap, true]);
      const { cause } = assessed(passes.slice(0, inputs));
      if (cause?.kind === "too-few-inputs" && cause.moreRuns === undefined) counts.open++;
      if (!cause?.likelyRuns) continue;
      counts.ranges++;
      const { verdict } = assessed(passes.slice(0, inputs + cause.likelyRuns.high), { mostInputs: 400 });
      if (verdict !== "inconclusive") counts.settled++;
    }
    return counts;
  }
  return { assessed, check };
}
