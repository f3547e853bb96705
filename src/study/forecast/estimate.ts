import { canonicalJson, sha256 } from "../../data/json.js";
import { profileOf } from "../../model/runner.js";
import { type Comparison, type Role, sideOf } from "../../verdict/comparison.js";
import { fewestInputs } from "../../verdict/evidence.js";
import { MOST_REPEATED, type Standing } from "../../verdict/next-round.js";
import { type Purchases, purchases, together, totalUsd } from "../../verdict/purchases.js";
import { inputLimit, type StudyCandidate } from "../../verdict/study.js";
import type { Entry, EstimatePart } from "../log/log.js";
import type { ExpectedCall } from "../money/expected-cost.js";
import { callsOf, firstRounds } from "../money/preflight.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import type { EndedStudy } from "../rounds/confirm.js";
import type { Setup } from "../setup.js";
import type { Bought } from "./assumed-run.js";
import { type Forecast, MOST_RUNS } from "./forecast.js";
import { FAULTLESS, outlooks } from "./outlook.js";

const OUTLOOKS = 20;
/** A judge that is split is asked a second time, and its check takes about this many calls. */
const JUDGE = { rounds: 2, check: 6 };
/** Where inputs are many, checks try each no more often than this. */
const MOST_TRIES = 4;

/** What a suite has yet to buy, in parts that other suites may share. */
export async function estimateSuite(
  setup: Setup,
  forecast: Forecast,
  ended: EndedStudy[],
  confirms: boolean,
): Promise<Entry> {
  const { context } = setup;
  const plays = await forecast.play(ended, [FAULTLESS, ...outlooks(OUTLOOKS)], { confirms });
  const partOf = (of: unknown[], isOwn: (call: Bought) => boolean, more: ExpectedCall[] = []) => {
    const [faultless = bill([]), ...others] = plays.map((calls) => bill([...calls.filter(isOwn), ...more]));
    return { id: sha256(canonicalJson([of, setup.rules, context.store.folder])), faultless, outlooks: others };
  };
  /** No play bounds what may be bought, so that is every input as often as it can be tried. */
  const mostOf = (planned: PlannedStudy, candidate: StudyCandidate, role: Role, times = 1): Purchases => {
    const { cases, rules } = planned.study;
    const inputs = Math.min(cases.length, inputLimit(rules));
    const repeated = Math.max(MOST_REPEATED, fewestInputs(rules.margin)) + inputs;
    const trials =
      role === "control" && !rules.control ? 0 : Math.max(inputs * (rules.trials ?? 0), inputs * MOST_TRIES, repeated);
    const calls = cases.flatMap((one) => forecast.callsOf(planned, sideOf(candidate, role), one));
    const steps = planned.steps?.flatMap((step) => step.study.candidates.map((one) => mostOf(step, one, role))) ?? [];
    return together([bill(calls, (times * trials) / (cases.length || 1), JUDGE.rounds), ...steps]);
  };

  const studies = ended.filter(({ planned }) => !planned.optional);
  const parts = studies.flatMap(({ planned, standings }) =>
    standings.flatMap((standing): EstimatePart[] => {
      const { candidate } = standing.comparison;
      const calls = planned.study.cases.flatMap((one) =>
        forecast.callsOf(planned, sideOf(candidate, "candidate"), one),
      );
      const order = calls.find(({ role }) => role === "judge");
      const check = order && isUnchecked(standing) ? Array(JUDGE.check).fill(order) : [];
      if (!mayBuy(setup, standing) && check.length === 0) return [];
      const runners = [...new Set(calls.map(({ model }) => model))].map((model) => profileOf(context.runner, model).id);
      const study = [planned.study.subject, planned.study.cases, candidate.judge, runners];
      const isOf = (name?: string) => (call: Bought) =>
        call.study === planned && (planned.steps ? !call.candidate === !name : call.candidate === name);
      return [
        {
          ...partOf([study, candidate.name], isOf(candidate.name), check),
          least: bill(leastOf(setup, planned, standing.comparison)),
          most: mostOf(planned, candidate, "candidate"),
        },
        { ...partOf([study], isOf()), least: bill([]), most: mostOf(planned, candidate, "control") },
      ];
    }),
  );

  // The plan is tried whole and without each swap, and a step that stays is answered by the recorded model.
  const plans = [...new Set(plays.flat().flatMap(({ study }) => (study.optional ? study : [])))];
  const times = (studies.length + 1) * Math.max(1, Math.min(setup.sources.length, inputLimit(setup.rules)) / MOST_RUNS);
  const bounds = plans.flatMap((plan) =>
    plan.study.candidates.map((one) =>
      together((["candidate", "control"] as const).map((role) => mostOf(plan, one, role, times))),
    ),
  );
  const [most] = bounds.sort((a, b) => totalUsd(b) - totalUsd(a));
  if (most)
    parts.push({
      ...partOf(
        parts.map(({ id }) => id),
        ({ study }) => !!study.optional,
      ),
      least: bill([]),
      most,
    });
  return { kind: "estimate", parts, budget: { usd: context.budget.usd, calls: context.budget.calls } };
}

/** A dry run leaves out the user's own judges and check, which could fail what it passed. */
function mayBuy({ ownJudges, context }: Setup, { comparison }: Standing): boolean {
  if (comparison.candidate.blocked || comparison.obstacles.candidate?.kind === "no-judge") return false;
  const isOpen = [comparison, ...comparison.steps].some(({ obstacles }) => obstacles.candidate ?? obstacles.control);
  return isOpen || Boolean(ownJudges ?? context.check);
}

/** Whether its judge has yet to be checked on wrong answers. */
function isUnchecked({ comparison }: Standing): boolean {
  const trials = [...comparison.trials("candidate"), ...comparison.trials("control")];
  return (
    (trials.length === 0 && !!comparison.obstacles.candidate) || trials.some((one) => one.judgement?.check === null)
  );
}

/** Of the first round. Identical answers need no judge, and a rerun needs no call after an answer that is as recorded. */
function leastOf(setup: Setup, planned: PlannedStudy, comparison: Comparison): ExpectedCall[] {
  const first = firstRounds(planned).filter(({ candidate }) => candidate === comparison.candidate);
  const guarded = comparison.steps.flatMap((own) => {
    const step = planned.steps?.find(({ study }) => study === own.study);
    return step && !step.optional ? leastOf(setup, step, own) : [];
  });
  const own = first.flatMap((round) =>
    round.slots
      .filter((slot) => comparison.sample.length === 0 && !comparison.trial("candidate", slot))
      .flatMap((slot) => callsOf(setup, planned, { ...round, slots: [slot] }).slice(0, 1)),
  );
  return [...guarded, ...own];
}

function bill(calls: ExpectedCall[], times = 1, judgeRounds = 1): Purchases {
  return purchases(
    calls.map(({ role, usd, priced }) => ({
      role,
      cost: priced ? usd : null,
      times: role === "judge" ? times * judgeRounds : times,
    })),
  );
}
