import * as z from "zod";
import type { CascadePolicy } from "../../cascade/policy.js";
import { isAsked } from "../../cascade/rules.js";
import { own } from "../../data/json.js";
import { assess } from "../assess.js";
import { admitted, checkAnswers } from "../checks.js";
import { type Asking, Comparison, type Round, sideOf } from "../comparison.js";
import { isSaving } from "../cost.js";
import { causeSchema, inconclusive, isPositive } from "../decision.js";
import { barFor, fewestInputs } from "../evidence.js";
import type { Standing } from "../next-round.js";
import { giveUp, weigh } from "../rule.js";
import {
  type Cascading,
  inputLimit,
  inputsToTry,
  type Slot,
  type Study,
  slotKey,
  slotsOf,
  type Trials,
} from "../study.js";
import type { Trial } from "../trial.js";
import { type Point, type Sweep, sweep } from "./thresholds.js";
import { cascadeTrial, type Way, waysOf } from "./ways.js";

const pointSchema = z.object({ gap: z.number(), saving: z.number() });

/** One rule as it was tried on a step, over so many `inputs`. */
export const triedSchema = z.object({
  rule: z.enum(["confident", "agreed", "small", "outcome"]),
  models: z.array(z.string()),
  inputs: z.int().nonnegative(),
  /** For some of its thresholds, the gap and the share of the step's cost that is saved. */
  points: z.array(pointSchema),
  /** Set on the one that the step offers. */
  chosen: pointSchema.optional(),
  /** What stood in its way, other than its gap or its price. */
  cause: causeSchema.optional(),
});
export type TriedCascade = z.infer<typeof triedSchema>;

/** The rules that were tried on a step, and the cheapest cascade that holds. */
interface Search {
  tried: TriedCascade[];
  best?: Standing;
}

/** After so many inputs, a rule that shows no promise is given up. It can be accepted only on all of them. */
const LOOKS = [30, 100];
/** A look allows the gap of a final test if it has this many inputs, and more for fewer. */
const LENIENCE = 300;
/** A cascade is worth running if it saves this much more of a step's cost than the best option so far. */
const WORTHWHILE = 0.05;
const MOST_POINTS = 30;
/** Cheap models are waited for so many times as long as their slowest answer took, and at least so many seconds. */
const PATIENCE = { times: 3, seconds: 10 };

/** Tries the cascades that could save more than the best plain swap, on the trials of the `plain` candidates. */
export function searchCascades(study: Study, trials: Trials, plain: Standing[]): IteratorResult<Round, Search> {
  const { cascades: cascading, perRun } = study;
  const search: Search = { tried: [] };
  if (!cascading || !perRun.cost) return { done: true, value: search };
  const assessed = trials.conclude("assessed", () =>
    plain.map((standing) => {
      const { candidate } = standing.comparison;
      const isRefuted = candidate.name === cascading.refuted;
      return { ...assess(standing), candidate, ...(isRefuted && { verdict: "not-comparable" as const }) };
    }),
  );
  const held = assessed.filter(({ verdict, cost }) => isPositive(verdict) && isSaving(cost));
  const ways = waysOf(assessed, cascading);
  const options = (study.options ?? 1) + ways.length;
  let toBeat = Math.max(0, ...held.map(({ cost }) => -(cost.delta ?? 0) / (perRun.cost ?? 1))) + WORTHWHILE;

  for (const [at, way] of ways.entries()) {
    if (way.most / perRun.cost <= toBeat) break;
    const models = comparisonsFor(way, study, trials);
    const next = trials.conclude(
      `way ${at} ${toBeat} ${models[0].candidate.logprobs}`,
      () => tryWay(way, models, { trials, cascading, options, toBeat }).next(),
      ({ done }) => done,
    );
    if (!next.done) return next;
    const { tried, standing } = next.value;
    if (tried.chosen) {
      for (const other of search.tried) delete other.chosen;
      search.best = standing;
      toBeat = tried.chosen.saving;
    }
    search.tried.push({ ...tried });
  }
  return { done: true, value: search };
}

/** Tries one way. It has a `standing` if it holds, and saves a larger share of the step's cost than `toBeat`. */
function* tryWay(
  way: Way,
  models: [Comparison, ...Comparison[]],
  { trials, cascading, options, toBeat }: { trials: Trials; cascading: Cascading; options: number; toBeat: number },
): Asking<{ tried: TriedCascade; standing?: Standing }> {
  const { study } = models[0];
  const { rules, perRun } = study;
  const tried: TriedCascade = { rule: way.rule, models: way.models.map(({ name }) => name), inputs: 0, points: [] };
  const cases = yield* admitted(models[0], inputsToTry(study));
  const lacking = fewestInputs(rules.margin, barFor(options)) - cases.length;
  if (lacking > 0) {
    const moreRuns = Math.ceil(lacking / Math.max(perRun.calls, 1));
    tried.cause = { kind: "too-few-inputs", moreRuns, capped: study.cases.length > inputLimit(rules) };
    return { tried };
  }
  // Where a plain swap has spoiled whole runs, the calls of a run share what the gap may be.
  const limit = rules.margin / 2 / (cascading.refuted ? Math.max(perRun.calls, 1) : 1);
  let found: Sweep = { points: [] };
  for (const size of [...LOOKS.filter((one) => one < cases.length && way.rule !== "small"), cases.length]) {
    const slots = slotsOf(cases.slice(0, size), 1);
    const isHad = way.rule === "small" || (yield* askAll(way, models, slots));
    const terms =
      size < cases.length
        ? { limit: limit * Math.sqrt(LENIENCE / size), bar: -Infinity }
        : { limit, bar: barFor(options) };
    found = isHad ? yield* sweep(way, models, slots, { ...terms, cascading }) : { points: found.points };
    Object.assign(tried, { inputs: size, points: thinned(found.points), cause: obstacleTo(models) });
    if ((found.chosen?.saving ?? 0) <= toBeat) break;
  }
  const { chosen } = found;
  if (!chosen || chosen.saving <= toBeat) return { tried };
  const slots = slotsOf(cases, rules.trials ?? 1);
  const standing = yield* weighCascade(way, models, chosen, { trials, cascading, slots });
  const { verdict, cause, cost, gap } = assess(standing);
  tried.cause = cause;
  if (verdict !== "comparable" || !isSaving(cost)) return { tried };
  tried.chosen = { gap: gap?.estimate ?? chosen.gap, saving: chosen.saving };
  return { tried, standing: { ...standing, choice: { options, proven: true } } };
}

/** Answers that were stored without log-probabilities are bought again only here, where a rule needs them. */
function comparisonsFor(
  { rule, models: [first, second] }: Way,
  study: Study,
  trials: Trials,
): [Comparison, ...Comparison[]] {
  const bought = [...trials.of(sideOf(first, "candidate")).values()];
  const isLacking = rule === "confident" && bought.some(({ signals }) => signals && signals.confidence === undefined);
  const comparison = new Comparison(study, isLacking ? { ...first, logprobs: true } : first, trials);
  return second ? [comparison, new Comparison(study, second, trials)] : [comparison];
}

/** A few answers show whether a server gives log-probabilities, before the rest are bought again for them. */
function* askAll({ rule }: Way, models: Comparison[], slots: Slot[]): Asking<boolean> {
  for (const model of models) {
    if (rule === "confident" && model.candidate.logprobs) {
      for (const slot of slots) {
        if (!(yield* model.ask("candidate", [slot]))) return false;
        const { signals } = model.trial("candidate", slot) ?? {};
        if (signals?.confidence === null) return false;
        if (signals) break;
      }
    }
    if (!(yield* model.ask("candidate", slots))) return false;
  }
  return true;
}

/** Holds a cascade to the rule and the checks of any candidate. Its trials are made from those of its cheap models. */
function* weighCascade(
  way: Way,
  models: [Comparison, ...Comparison[]],
  { keep, bar }: NonNullable<Sweep["chosen"]>,
  { trials, cascading, slots }: { trials: Trials; cascading: Cascading; slots: Slot[] },
): Asking<Standing> {
  const [first] = models;
  const { candidates, onlySmall: _, refuted: __, ...rest } = cascading;
  const waits = models.flatMap((model) => model.trials("candidate").map(({ price }) => price?.latencyMs ?? 0));
  const timeoutMs = 1000 * Math.max(PATIENCE.seconds, Math.ceil((PATIENCE.times * Math.max(...waits)) / 1000));
  const policy = { format: 1, ...rest, first: own(candidates, first.candidate.name), keep, timeoutMs } as CascadePolicy;
  const name = `a cascade from ${way.models.map((one) => one.name).join(" and ")}`;
  const candidate = { ...way.models[0], name, policy, crossHarness: way.models.some((one) => one.crossHarness) };
  const made = new Map<string, Trial>();
  const controlled = slots.filter((slot) => first.trial("control", slot));

  function* decide(comparison: Comparison): Asking<Standing> {
    yield* comparison.ask("candidate", slots);
    yield* comparison.ask("control", controlled);
    Object.assign(comparison, { bar, sample: slots });
    const decision = checkAnswers(comparison) ?? (yield* weigh(comparison, false)) ?? (yield* giveUp(comparison, true));
    return { comparison, ...decision };
  }
  for (;;) {
    const comparison = new Comparison(first.study, candidate, trials.with(sideOf(candidate, "candidate"), made));
    const next = decide(comparison).next();
    if (next.done) return next.value;
    const round = next.value;
    if (round.role === "control") yield { ...round, candidate: first.candidate };
    const asked = round.slots.filter((slot) => isAsked(keep, slot.case.size ?? 0));
    if (!(yield* askAll(way, models, asked)))
      return { comparison, ...inconclusive(obstacleTo(models) ?? { kind: "errors" }) };
    for (const slot of round.slots) {
      const cheap = models.map((model) => model.trial("candidate", slot));
      made.set(slotKey(slot.case.id, slot.trial), cascadeTrial(way, keep, slot, cheap));
    }
  }
}

function obstacleTo(models: Comparison[]): TriedCascade["cause"] {
  return models.map(({ obstacles }) => obstacles.candidate).find(Boolean);
}

function thinned(points: Point[]): Point[] {
  const every = Math.ceil(points.length / MOST_POINTS);
  return points.filter((_, at) => at % every === 0 || at === points.length - 1);
}
