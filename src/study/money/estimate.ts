import { canonicalJson, sha256 } from "../../data/json.js";
import { profileOf } from "../../model/runner.js";
import { reachable } from "../../replay/candidate.js";
import { type Role, sideOf } from "../../verdict/comparison.js";
import { faultlessTrials, mostTrials, type Standing } from "../../verdict/next-round.js";
import { type Purchases, purchases, together } from "../../verdict/purchases.js";
import type { Entry, EstimatePart } from "../log/log.js";
import { casesOf, type PlannedStudy } from "../planning/planned-study.js";
import { candidatesByName } from "../planning/step-study.js";
import type { Setup } from "../setup.js";
import { type ExpectedCall, expectedCalls } from "./expected-cost.js";
import { callsOf, firstRounds } from "./preflight.js";
import { estimateOf } from "./pricing.js";

/** A judge that is split is asked a second time, and its check costs about as much as this many trials. */
const JUDGE = { rounds: 2, check: 3 };

/**
 * The least and the most that a suite can buy, from its studies as far as the stored answers took them. The least is
 * the candidates' first rounds. The most is every round, check and control that could be wanted, and every plan that could be tried.
 */
export function estimateSuite(
  setup: Setup,
  ended: { planned: PlannedStudy; standings: Standing[] }[],
  confirms: boolean,
): Entry {
  const { context } = setup;
  // A dry run leaves out the user's own judges and check, which could fail what it passed.
  const mayFailMore = Boolean(setup.ownJudges || context.check);
  const isOpen = ({ comparison: { obstacles, candidate, uncontrolled } }: Standing): boolean => {
    if (candidate.blocked || obstacles.candidate?.kind === "no-judge") return false;
    return mayFailMore || obstacles.candidate !== undefined || (obstacles.control !== undefined && !uncontrolled);
  };
  const mayBuy = (standing: Standing): boolean => isOpen(standing) || isUnchecked(standing);
  const parts = ended
    .filter(({ planned }) => !planned.optional)
    .flatMap(({ planned, standings }) =>
      standings
        .filter(mayBuy)
        .flatMap((standing) =>
          (["candidate", "control"] as const).flatMap((role) => partOf(setup, planned, standing, role)),
        ),
    );
  const all = ended.flatMap(({ standings }) => standings);
  if (confirms && all.some(mayBuy)) {
    const part = confirmationOf(setup, ended.length);
    parts.push(all.some(isOpen) ? part : { ...part, faultless: purchases([]) });
  }
  return { kind: "estimate", parts, budget: { usd: context.budget.usd, calls: context.budget.calls } };
}

/** Whether its judge was asked, and has yet to be checked on wrong answers. */
function isUnchecked({ comparison }: Standing): boolean {
  return [...comparison.trials("candidate"), ...comparison.trials("control")].some(
    ({ judgement }) => judgement?.check === null,
  );
}

function partOf(setup: Setup, planned: PlannedStudy, standing: Standing, role: Role): EstimatePart[] {
  const { comparison } = standing;
  const { study, candidate } = comparison;
  if (role === "control" && comparison.uncontrolled) return [];
  const asked = { candidate, role };
  const first = firstRounds(planned).filter(
    (round) => role === "candidate" && round.candidate === candidate && comparison.sample.length === 0,
  );
  const unstored = first.map((round) => ({
    ...round,
    slots: round.slots.filter((slot) => !comparison.trial(role, slot)),
  }));
  // Identical answers need no judge, and a rerun needs no call after an answer that is as recorded.
  const least = unstored.flatMap((round) =>
    round.slots.flatMap((slot) => callsOf(setup, planned, { ...round, slots: [slot] }).slice(0, 1)),
  );
  const calls = study.cases.flatMap((one) => expectedCalls(setup, planned, asked, one));
  const models = study.cases.flatMap((one) => planned.callsOf(sideOf(candidate, role), one).map(({ model }) => model));
  const runners = [...new Set(models)].map((model) => [model, profileOf(setup.context.runner, model).id]);
  const name = role === "candidate" ? candidate.name : "";
  const id = sha256(
    canonicalJson([
      study.subject,
      name,
      candidate.judge,
      runners,
      study.rules,
      study.cases,
      setup.context.store.folder,
    ]),
  );
  const stored = comparison.trials(role).length;
  const trials = Math.max(mostTrials(study, role) - stored, 0);
  const needed =
    role === "candidate" && comparison.obstacles.candidate ? Math.max(faultlessTrials(study) - stored, 0) : 0;
  const check = role === "candidate" && (stored === 0 || isUnchecked(standing)) ? JUDGE.check : 0;
  return [
    {
      id,
      least: scaled(least, 1, 0),
      faultless: scaled(calls, needed / study.cases.length, (needed + check) / study.cases.length),
      most: scaled(calls, trials / study.cases.length, (JUDGE.rounds * (trials + JUDGE.check)) / study.cases.length),
    },
  ];
}

/** The plan is not known yet, so each call is taken at its dearest model, for the plan and for it without each swap. */
function confirmationOf(setup: Setup, steps: number): EstimatePart {
  const { context, sources, rules, judges } = setup;
  const { cases, referenceOf } = casesOf(
    setup,
    "$result",
    sources.map((source) => ({ source })),
  );
  const models = [...candidatesByName(setup).values()].map(({ model }) => model);
  const dearest = (
    role: ExpectedCall["role"],
    of: (string | undefined)[],
    prompt: string,
    like?: Parameters<typeof estimateOf>[3],
  ): ExpectedCall[] =>
    of
      .map((model) => ({ role, ...estimateOf(context, model, prompt, like) }))
      .sort((a, b) => Number(a.priced) - Number(b.priced) || (b.usd ?? 0) - (a.usd ?? 0))
      .slice(0, 1);
  const recorded = sources.flatMap(({ baseline }) => baseline.calls.filter(({ kind }) => kind === "agent"));
  const orders = cases.flatMap((one) => {
    const { task, reference } = referenceOf(one);
    const order = dearest(
      "judge",
      judges.map(({ model }) => model),
      task + JSON.stringify([reference, reference]),
    );
    return [...order, ...order];
  });
  /** One rerun of every recorded run, judged once. */
  const reruns = (role: Role, among: (own: string | undefined) => (string | undefined)[]): ExpectedCall[] => [
    ...recorded.flatMap((like) =>
      dearest(role, among(reachable(like.options.model, context.models)), like.prompt, like),
    ),
    ...orders,
  ];
  const roles: Role[] = rules.control ? ["candidate", "control"] : ["candidate"];
  const most = roles.map((role) => {
    const times = (mostTrials({ rules, cases }, role) * (steps > 1 ? steps + 1 : 1)) / cases.length;
    return scaled(
      reruns(role, (own) => [own, ...(role === "candidate" ? models : [])]),
      times,
      times * JUDGE.rounds,
    );
  });
  const needed = faultlessTrials({ rules, cases }) / cases.length;
  return {
    id: sha256(canonicalJson([models, rules, cases, context.store.folder])),
    least: purchases([]),
    faultless: scaled(
      reruns("candidate", () => models),
      needed,
      needed,
    ),
    most: together(most),
  };
}

function scaled(calls: ExpectedCall[], times: number, judgeTimes: number): Purchases {
  return purchases(
    calls.map(({ role, usd, priced }) => ({
      role,
      cost: priced ? usd : null,
      times: role === "judge" ? judgeTimes : times,
    })),
  );
}
