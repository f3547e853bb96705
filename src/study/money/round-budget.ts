import { type Comparison, inputsOf, type Round, sideOf } from "../../verdict/comparison.js";
import { inputsToSettle } from "../../verdict/rule.js";
import type { Side } from "../../verdict/study.js";
import type { Obstacle } from "../../verdict/trial.js";
import type { PlannedStudy, Setup } from "../planning/planned-study.js";
import type { Means, Played } from "../trials/run-trial.js";
import {
  type ExpectedCost,
  expectedCalls,
  expectedCostOf,
  fits,
  whyJudgeIsOutOfReach,
  whyOutOfReach,
} from "./expected-cost.js";

/** A round that a candidate needs. A suite that has started is `promised` its first rounds. */
export interface NeededRound {
  round: Round;
  comparison: Comparison;
  promised: boolean;
}

/** Decides which of a study's rounds may be bought. It never depends on timing, so a second run decides the same. */
export interface RoundBudget {
  /** For each of some rounds that are to run together, why it must make do with stored answers. */
  admit(needed: NeededRound[]): Promise<Map<NeededRound, Obstacle | undefined>>;
  /** What it would take to reach a verdict, at the gaps and costs seen so far. */
  shortfall(needed: NeededRound): Obstacle;
  /** Learns what a side's trials cost. */
  note(side: Side, played: Played): void;
}

/** Opens the budget of one study. */
export function openRoundBudget(
  setup: Setup,
  planned: PlannedStudy,
  { dryRun, reserved }: Pick<Means, "dryRun" | "reserved">,
): RoundBudget {
  const costs = new Map<string, { usd: number; trials: number }>();

  /** What a round will take: as much for each trial as its side's have so far or, at first, their estimate. */
  function expectedCostFor({ round }: NeededRound): ExpectedCost {
    const expected = expectedCostOf(round.slots.flatMap((slot) => expectedCalls(setup, planned, round, slot.case)));
    const seen = costs.get(JSON.stringify(sideOf(round.candidate, round.role)));
    return seen ? { ...expected, usd: (seen.usd / seen.trials) * round.slots.length } : expected;
  }

  function shortfall(needed: NeededRound): Obstacle {
    const { round, comparison } = needed;
    const { usd, unpriced } = expectedCostFor(needed);
    const inputs = Math.min(inputsToSettle(comparison) ?? 0, planned.study.cases.length);
    const more = inputs - inputsOf(comparison.sample).length;
    const times = round.role === "candidate" ? Math.max(1, more / round.slots.length) : 1;
    return { kind: "budget", usd: usd * times, unpriced: Math.ceil(unpriced * times) };
  }

  async function obstacleTo({ round, promised }: NeededRound): Promise<Obstacle | undefined> {
    if (planned.study.needsJudge && round.candidate.judge === null) return { kind: "no-judge" };
    if (promised) return undefined;
    const message = await whyOutOfReach(setup, planned, round);
    if (message) return { kind: "out-of-reach", message };
    const isClosed = dryRun || setup.context.store.mode === "strict" || whyJudgeIsOutOfReach(setup, planned, round);
    return isClosed ? { kind: "not-stored" } : undefined;
  }

  return {
    shortfall,
    async admit(all) {
      const obstacles = new Map<NeededRound, Obstacle | undefined>();
      let taken = { usd: 0, unpriced: 0, ...reserved };
      // The cheapest round goes first, since its candidate could save most.
      const rounds = all.map((needed) => ({ needed, own: expectedCostFor(needed) }));
      for (const { needed, own } of rounds.sort((a, b) => a.own.usd - b.own.usd)) {
        const together = { ...own, usd: taken.usd + own.usd, unpriced: taken.unpriced + own.unpriced };
        const isAffordable = needed.promised || own.usd + own.unpriced === 0 || fits(setup, together);
        const obstacle = (await obstacleTo(needed)) ?? (isAffordable ? undefined : shortfall(needed));
        if (!obstacle) taken = together;
        obstacles.set(needed, obstacle);
      }
      return obstacles;
    },
    note(side, { receipts }) {
      const { usd = 0, trials = 0 } = costs.get(JSON.stringify(side)) ?? {};
      costs.set(JSON.stringify(side), {
        usd: receipts.reduce((sum, { worth }) => sum + worth, usd),
        trials: trials + 1,
      });
    },
  };
}
