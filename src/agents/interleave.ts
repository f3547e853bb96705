/**
 * The order of a suite's trials. The agents take each case together, and take turns at going first, so that a cold
 * start, a busy server or a provider's cache falls on them alike.
 */
export function interleave<Agent, Case extends { trials?: number }>(
  agents: Agent[],
  cases: Case[],
  trials: number,
): { agent: Agent; one: Case; trial: number }[] {
  const rounds = cases.flatMap((one) =>
    Array.from({ length: one.trials ?? trials }, (_, at) => ({ one, trial: at + 1 })),
  );
  return rounds.flatMap((round, at) => {
    const first = at % agents.length;
    return [...agents.slice(first), ...agents.slice(0, first)].map((agent) => ({ agent, ...round }));
  });
}
