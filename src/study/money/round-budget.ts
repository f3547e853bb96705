import type { Receipt } from "../../model/money/receipt.js";
import { type Comparison, inputsOf, type Round, sideOf } from "../../verdict/comparison.js";
import { inputsToSettle } from "../../verdict/rule.js";
import type { Side } from "../../verdict/study.js";
import type { Obstacle } from "../../verdict/trial.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { Setup } from "../setup.js";
import {
  type ExpectedCost,
  expectedCalls,
  expectedCostOf,
  fits,
  whyJudgeIsOutOfReach,
  whyOutOfReach,
} from "./expected-cost.js";

/** A round that a candidate needs. */
export interface NeededRound {
  round: Round;
  comparison: Comparison;
}

/** Decides which of a study's rounds may be bought. It never depends on timing, so a second run decides the same. */
export interface RoundBudget {
  /** For each of some rounds that are to run together, why it must make do with stored answers. None may touch what is `kept`. */
  admit(needed: NeededRound[], kept?: ExpectedCost): Promise<Map<NeededRound, Obstacle | undefined>>;
  /** What it would take to reach a verdict, at the gaps and costs seen so far. A promised round has no such excuse. */
  shortfall(needed: NeededRound): Obstacle | undefined;
  /** Learns what a side's trials cost. */
  note(side: Side, receipts: Receipt[]): void;
}

/** Opens the budget of one study. */
export function openRoundBudget(
  setup: Setup,
  planned: PlannedStudy,
  reserved?: Omit<ExpectedCost, "ceiling">,
): RoundBudget {
  const costs = new Map<string, { usd: number; trials: number }>();
  /** A suite that has started is promised the first round of each candidate. These are the ones that are still owed. */
  const owed = new Set(planned.optional || setup.dryRun ? [] : planned.study.candidates);
  const promised = new WeakSet<NeededRound>();

  /** What a round will take: as much for each trial as its side's have so far or, at first, their estimate. */
  function expectedCostFor({ round }: NeededRound): ExpectedCost {
    const expected = expectedCostOf(round.slots.flatMap((slot) => expectedCalls(setup, planned, round, slot.case)));
    const seen = costs.get(JSON.stringify(sideOf(round.candidate, round.role)));
    return seen ? { ...expected, usd: (seen.usd / seen.trials) * round.slots.length } : expected;
  }

  /** Beside the price of its calls, the budget must have room for a long answer and for what is `taken` by other rounds. */
  function shortfall(needed: NeededRound, taken = reserved?.usd ?? 0): Obstacle {
    const { round, comparison } = needed;
    const { usd, unpriced, ceiling } = expectedCostFor(needed);
    const inputs = Math.min(inputsToSettle(comparison) ?? 0, planned.study.cases.length);
    const more = inputs - inputsOf(comparison.sample).length;
    const times = round.role === "candidate" ? Math.max(1, more / round.slots.length) : 1;
    const { budget } = setup.context;
    const lacking = budget.account.totals().used.usd + taken + usd * times + ceiling - budget.usd;
    return { kind: "budget", usd: Math.max(usd * times, lacking), unpriced: Math.ceil(unpriced * times) };
  }

  async function obstacleTo(needed: NeededRound): Promise<Obstacle | undefined> {
    const { round } = needed;
    if (planned.study.needsJudge && round.candidate.judge === null) return { kind: "no-judge" };
    if (promised.has(needed)) return undefined;
    const message = await whyOutOfReach(setup, planned, round);
    if (message) return { kind: "out-of-reach", message };
    const isClosed =
      setup.dryRun || setup.context.store.mode === "strict" || whyJudgeIsOutOfReach(setup, planned, round);
    return isClosed ? { kind: "not-stored" } : undefined;
  }

  return {
    shortfall: (needed) => (promised.has(needed) ? undefined : shortfall(needed)),
    async admit(all, kept = expectedCostOf([])) {
      const obstacles = new Map<NeededRound, Obstacle | undefined>();
      for (const needed of all)
        if (needed.round.role === "candidate" && owed.delete(needed.round.candidate)) promised.add(needed);
      let taken = { usd: kept.usd + (reserved?.usd ?? 0), unpriced: kept.unpriced + (reserved?.unpriced ?? 0) };
      // The cheapest round goes first, since its candidate could save most.
      const rounds = all.map((needed) => ({ needed, own: expectedCostFor(needed) }));
      for (const { needed, own } of rounds.sort((a, b) => a.own.usd - b.own.usd)) {
        const together = { ...own, usd: taken.usd + own.usd, unpriced: taken.unpriced + own.unpriced };
        const isAffordable = promised.has(needed) || own.usd + own.unpriced === 0 || fits(setup, together);
        const obstacle = (await obstacleTo(needed)) ?? (isAffordable ? undefined : shortfall(needed, taken.usd));
        if (!obstacle) taken = together;
        obstacles.set(needed, obstacle);
      }
      return obstacles;
    },
    note(side, receipts) {
      const { usd = 0, trials = 0 } = costs.get(JSON.stringify(side)) ?? {};
      costs.set(JSON.stringify(side), {
        usd: receipts.reduce((sum, { worth }) => sum + worth, usd),
        trials: trials + 1,
      });
    },
  };
}
