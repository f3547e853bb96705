import { isPositive } from "../../verdict/decision.js";
import { MOST_REPEATED } from "../../verdict/next-round.js";
import { type ExpectedCost, expectedCostOf, fits } from "../money/expected-cost.js";
import { perRunToday } from "../money/pricing.js";
import type { EndedStudy } from "../rounds/confirm.js";
import type { Setup } from "../setup.js";
import type { Forecast } from "./forecast.js";
import { outlooks } from "./outlook.js";

const OUTLOOKS = 3;
/** A round must fit at its full price, however many of its answers turn out to be stored. This is the largest. */
const ROUND = 15;
/** While the budget has room for this many reruns of every run, and every call has a price, no plan can lack money. */
const AMPLE = 20;
const NOTHING = expectedCostOf([]);

/** Makes the function that says what to keep back for the best plan so far: nothing, if that is beyond the budget anyway. */
export function planReserve(setup: Setup, forecast: Forecast): (ended: EndedStudy[]) => Promise<ExpectedCost> {
  const costs = new Map<string, ExpectedCost>();
  async function costOf(ended: EndedStudy[]): Promise<ExpectedCost> {
    const plays = await forecast.play(ended, outlooks(OUTLOOKS), { haveEnded: true, confirms: true });
    const [plan] = plays.flat().map(({ study }) => study);
    const round = plan?.study.cases
      .slice(0, ROUND)
      .flatMap((one) => forecast.callsOf(plan, { candidate: "workflow" }, one));
    const sorted = plays.map((calls) => expectedCostOf([...calls, ...(round ?? [])])).sort((a, b) => b.usd - a.usd);
    return sorted.slice(1).find((cost) => fits(setup, cost)) ?? NOTHING;
  }
  const { cost } = perRunToday(setup.context, setup.sources);
  const ample = cost && { ...NOTHING, usd: cost * Math.max(setup.sources.length, MOST_REPEATED) * AMPLE };
  return async (ended) => {
    if (ample && setup.context.budget.account.totals().used.calls === 0 && fits(setup, ample)) return NOTHING;
    const held = ended.flatMap(({ planned, standings }) =>
      standings.flatMap((one, at) => ("verdict" in one && isPositive(one.verdict) ? `${planned.study.id} ${at}` : [])),
    );
    if (held.length > 0 && !costs.has(`${held}`)) costs.set(`${held}`, await costOf(ended));
    return costs.get(`${held}`) ?? NOTHING;
  };
}
