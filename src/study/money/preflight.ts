import { NOT_BOUGHT } from "../../model/answers/stored-answers.js";
import { requestProfile } from "../../model/runner.js";
import { type Round, sideOf } from "../../verdict/comparison.js";
import { firstRound } from "../../verdict/next-round.js";
import { slotsOf } from "../../verdict/study.js";
import { candidateOf } from "../options.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";
import type { Schedule } from "../trials/work.js";
import {
  type ExpectedCall,
  type ExpectedCost,
  expectedCalls,
  expectedCostOf,
  fits,
  runnerProblems,
  whyJudgeIsOutOfReach,
  whyOutOfReach,
} from "./expected-cost.js";

/** The first round of each candidate that may buy one. */
export function firstRounds({ study }: PlannedStudy): Round[] {
  const isGuard = study.subject.kind === "workflow" && study.subject.guard;
  const cases = isGuard ? study.cases.filter(({ changed }) => !changed) : study.cases;
  const slots = slotsOf(firstRound({ ...study, cases }), study.rules.trials ?? 1);
  return study.candidates
    .filter(({ blocked, judge }) => !blocked && !(study.needsJudge && judge === null))
    .map((candidate) => ({ candidate, role: "candidate", slots }));
}

/** Why a suite cannot start: a model that nothing serves, or a first round that is neither stored nor to be bought. */
export async function refusals(setup: Setup, studies: PlannedStudy[], schedule: Schedule): Promise<string[]> {
  const { candidates = [], plan = {} } = setup.options;
  const planned = typeof plan === "string" ? [plan] : Object.values(plan);
  const named = [
    ...[...candidates, ...planned].map(candidateOf).filter(({ model }) => model),
    ...setup.judges.filter(({ runner }) => !runner),
  ];
  const recorded = studies.flatMap(({ study, callsOf }) =>
    setup.rules.control ? study.cases.flatMap((one) => callsOf({ controlFor: null }, one)) : [],
  );
  const problems = new Set([
    ...named.flatMap((one) => requestProfile(setup.context.runner, one).unhonoured ?? []),
    ...runnerProblems(
      setup,
      named.map(({ model }) => model),
      true,
    ),
    ...runnerProblems(setup, [...new Set(recorded.map(({ model }) => model))], false),
  ]);
  // Strict replay buys nothing, and names each answer that it lacks.
  if (setup.context.store.mode === "strict") return [...problems];

  const started = studies.flatMap((one) => [one, ...(one.steps ?? []).filter(({ optional }) => !optional)]);
  const rounds = started.flatMap((one) =>
    firstRounds(one).map((round) => ({ one, round, calls: callsOf(setup, one, round) })),
  );
  const isTight = !fits(setup, expectedCostOf(rounds.flatMap(({ calls }) => calls)));
  const owed: ExpectedCall[] = [];
  for (const { one, round, calls } of rounds) {
    const found = [await whyOutOfReach(setup, one, round), whyJudgeIsOutOfReach(setup, one, round)].flatMap(
      (why) => why ?? [],
    );
    if ((found.length === 0 && !isTight) || (await isStored(one, round, schedule))) continue;
    for (const problem of found) problems.add(problem);
    owed.push(...calls);
  }
  if (!fits(setup, expectedCostOf(owed))) problems.add(overBudget(setup, expectedCostOf(owed)));
  return [...problems];
}

/** The calls that a round may have to buy. */
export function callsOf(setup: Setup, planned: PlannedStudy, round: Round): ExpectedCall[] {
  return round.slots.flatMap((slot) => expectedCalls(setup, planned, round, slot.case));
}

async function isStored(planned: PlannedStudy, round: Round, schedule: Schedule): Promise<boolean> {
  for (const slot of round.slots) {
    const side = sideOf(round.candidate, round.role);
    const { code } =
      (await schedule((terms) => planned.answer(side, slot, { ...terms, limit: "quote" }))).failure ?? {};
    if (code === NOT_BOUGHT || code === "REPLAY_TARGET_INVALID") return false;
  }
  return true;
}

function overBudget({ context: { budget } }: Setup, { usd, unpriced, ceiling }: ExpectedCost): string {
  const { used } = budget.account.totals();
  const dollars = (amount: number): number => Number(amount.toPrecision(3));
  const lacksMoney = usd + ceiling > 0 && used.usd + usd + ceiling > budget.usd;
  const reserve = ceiling > 0 ? `, with $${dollars(ceiling)} held back for an answer of the greatest length` : "";
  const [needed, room] = lacksMoney
    ? [`$${dollars(usd)}${reserve}`, `$${dollars(Math.max(budget.usd - used.usd, 0))}`]
    : [`${unpriced} calls of unknown price`, `${Math.max(budget.calls - used.calls, 0)}`];
  const enough = [
    ...(lacksMoney ? [`usd: ${dollars((used.usd + usd + ceiling) * 1.01)}`] : []),
    ...(used.calls + unpriced > budget.calls ? [`calls: ${used.calls + unpriced}`] : []),
  ];
  const shared = used.usd > 0 ? " after the answers of earlier suites" : "";
  return `The first round is estimated at ${needed}, and the budget has room for ${room}${shared}. Set budget: { ${enough.join(", ")} } or more, or choose fewer steps or candidates.`;
}
