import type { CascadePolicy, Keep } from "../../cascade/policy.js";
import { isAsked, keeps } from "../../cascade/rules.js";
import { own } from "../../data/json.js";
import type { Assessment } from "../assess.js";
import { combine, total } from "../cost.js";
import { type Cause, isPositive } from "../decision.js";
import type { Cascading, Slot, StudyCandidate } from "../study.js";
import type { Trial } from "../trial.js";

/** One rule with its cheap models, before it has a threshold. `most` is the USD a run that it could save at best. */
export interface Way {
  rule: Keep["rule"];
  models: [first: StudyCandidate] | [first: StudyCandidate, second: StudyCandidate];
  /** The one that an `outcome` rule reads. */
  field?: string;
  most: number;
}

/** A candidate as a plain swap has shown it. */
export type Plain = Pick<Assessment, "verdict" | "cause" | "cost" | "results">;

/** The causes that are about the candidate's answers. Any other would stand in a cascade's way too. */
const OWN_FAULTS: Cause["kind"][] = [
  "too-close",
  "too-few-inputs",
  "passed-over",
  "to-review",
  "rare-outcome",
  "heavy-inputs",
  "loose-value",
  "lost-findings",
];

/** Whether a cheaper candidate has failed in a way that a cascade might make up for. */
export function mayGoFirst({ verdict, cause, cost }: Plain): boolean {
  const isOwnFault = verdict === "not-comparable" || (cause !== undefined && OWN_FAULTS.includes(cause.kind));
  return !isPositive(verdict) && isOwnFault && (cost.delta ?? 0) < 0;
}

/** The ways that these candidates allow, those that could save most first. */
export function waysOf(plain: (Plain & { candidate: StudyCandidate })[], { onlySmall, candidates }: Cascading): Way[] {
  const failed = plain
    .filter((one) => own(candidates, one.candidate.name) && mayGoFirst(one))
    .sort((a, b) => (a.cost.delta ?? 0) - (b.cost.delta ?? 0));
  const ways = failed.flatMap(({ candidate, cost, results }, at): Way[] => {
    const alone = { models: [candidate] as Way["models"], most: -(cost.delta ?? 0) };
    if (onlySmall) return [{ ...alone, rule: "small" }];
    const signals = results.flatMap((trial) => trial.signals ?? []);
    const confidences = signals.map(({ confidence }) => confidence);
    const isRefused = confidences.includes(null) && !confidences.some((one) => typeof one === "number");
    const fields = new Set(signals.flatMap(({ labels = {} }) => Object.keys(labels)));
    return [
      ...(isRefused ? [] : [{ ...alone, rule: "confident" as const }]),
      ...[...fields].map((field): Way => ({ ...alone, rule: "outcome", field })),
      ...failed.slice(at + 1).map((second): Way => {
        const most = alone.most - (second.cost.candidate ?? 0);
        return { rule: "agreed", models: [candidate, second.candidate], most };
      }),
      { ...alone, rule: "small" },
    ];
  });
  return ways.filter(({ most }) => most > 0).sort((a, b) => b.most - a.most);
}

/** The most cautious form of a way's rule that keeps the answer in this slot, if any does. */
export function keepFor(
  way: Way,
  slot: Slot,
  trials: (Trial | undefined)[],
  { candidates }: Cascading,
): Keep | undefined {
  const { rule, field = "", models } = way;
  if (rule === "small") return { rule, atMost: slot.case.size ?? 0 };
  const { confidence, labels = {} } = trials[0]?.signals ?? {};
  if (rule === "confident") return typeof confidence === "number" ? { rule, atLeast: confidence } : undefined;
  const value = own(labels, field);
  if (rule === "outcome") return value === undefined ? undefined : { rule, field, values: [value] };
  const second = own(candidates, models[1]?.name ?? "") as CascadePolicy["first"];
  return areAgreed(way, trials) ? { rule, second } : undefined;
}

/** The form of a rule that keeps what `last` does, and all that the more cautious ones `before` it do. */
export function widest(last: Keep, before: { keep: Keep }[]): Keep {
  if (last.rule !== "outcome") return last;
  return { ...last, values: [...before.flatMap(({ keep }) => ("values" in keep ? keep.values : [])), ...last.values] };
}

/** A cascade's trial, from those of its cheap models. One that goes on to the recorded model costs that call too. */
export function cascadeTrial(way: Way, keep: Keep, slot: Slot, trials: (Trial | undefined)[]): Trial {
  const asked = isAsked(keep, slot.case.size ?? 0) ? trials : [];
  const [first] = asked;
  const prices = asked.flatMap((trial) => trial?.price ?? []);
  const waits = prices.map(({ latencyMs }) => latencyMs);
  const cheap = { ...combine(prices, total), latencyMs: total(waits) && Math.max(...waits.map(Number)) };
  const isPriced = prices.length === asked.length;
  const terms = asked.flatMap((trial) => trial?.terms ?? []);
  if (first?.signals && keeps(keep, first.signals, areAgreed(way, trials)))
    return { ...first, price: isPriced ? cheap : undefined, terms };
  const price = isPriced ? combine([cheap, slot.case.recorded], total) : undefined;
  return {
    case: slot.case.id,
    trial: slot.trial,
    outcome: "pass",
    passedOn: { waitMs: cheap.latencyMs },
    differences: [],
    notes: [],
    price,
    terms,
  };
}

/** Of two trials, the one that was scored later says whether they agree. */
function areAgreed({ models }: Way, trials: (Trial | undefined)[]): boolean {
  return trials.some((trial, at) => trial?.signals?.agrees?.includes(models[1 - at]?.name ?? ""));
}
