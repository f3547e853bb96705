import type { BaselineCall } from "../../baseline/baseline.js";
import type { Standing } from "../../verdict/next-round.js";
import { standingsOf } from "../../verdict/standings.js";
import { allCases, type Case, isSelf, type Side, type Slot, Trials } from "../../verdict/study.js";
import type { Trial } from "../../verdict/trial.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import { bareScore } from "../trials/combine-scores.js";
import type { PossibleCall } from "./possible-calls.js";

/** What is known and assumed of the answers in one run that might happen. */
export interface Assumptions {
  stored(planned: PlannedStudy, side: Side, slot: Slot): Trial | undefined;
  callsOf(planned: PlannedStudy, side: Side, one: Case): PossibleCall[];
  /** How often any answer in the place of a recorded call fails or, with a model, on what share of the calls that always does. */
  rateOf(like: BaselineCall, model?: string): number;
  random(): number;
  rewords: boolean;
}

/** A call, and the study that it was made for. */
export type Bought = PossibleCall & { study: PlannedStudy };

/** The loop on assumed answers. Like the real one, it pays once for an answer that a step and a rerun both ask for. */
export interface AssumedRun {
  play(planned: PlannedStudy): Standing[];
  bought: Bought[];
}

/** Starts a run in which nothing has been bought. */
export function assumedRun({ stored, callsOf, rateOf, random, rewords }: Assumptions): AssumedRun {
  const bought: Bought[] = [];
  /** For each recorded call, whether each answer in its place has failed. */
  const answers = new Map<BaselineCall, Map<string, boolean>>();

  const once = (like: BaselineCall, key: string, decide: () => boolean): boolean => {
    const own = answers.get(like) ?? new Map<string, boolean>();
    answers.set(like, own.set(key, own.get(key) ?? decide()));
    return own.get(key) === true;
  };

  function trialOf(planned: PlannedStudy, side: Side, slot: Slot, buy: (call: PossibleCall) => void): Trial {
    const known = stored(planned, side, slot);
    const [differing, liveSteps]: [PossibleCall[], string[]] = [[], []];
    const price = { cost: 0, tokens: null, latencyMs: null };
    let score = bareScore("pass");
    for (const call of callsOf(planned, side, slot.case)) {
      const { like, isChanged, isText, follows, role } = call;
      if (!like && !known && differing.length > 0) buy(call);
      const isDownstream = differing.some(follows);
      if (!like || !(isChanged || isDownstream)) continue;
      const model = isChanged && role === "candidate" ? (call.model ?? "") : undefined;
      const failed = once(like, `${model} ${slot.trial} ${isDownstream && role} ${isSelf(side)}`, () => {
        if (known) return known.outcome === "fail";
        if (!isSelf(side)) buy(call);
        const isBeyondIt = model !== undefined && once(like, model, () => random() < rateOf(like, model));
        return isBeyondIt || random() < rateOf(like);
      });
      if (failed || (rewords && isText)) differing.push(call);
      if (failed) score = { ...bareScore("fail"), fault: "fields" };
      price.cost += call.priced ? (call.usd ?? 0) : 0;
      liveSteps.push(like.step);
    }
    return known ?? { case: slot.case.id, trial: slot.trial, price, liveSteps, ...score };
  }

  function play(planned: PlannedStudy): Standing[] {
    const buy = (call: PossibleCall): void => void bought.push({ ...call, study: planned });
    return standingsOf(planned.study, new OnDemand(planned, (own, side, slot) => trialOf(own, side, slot, buy)));
  }
  return { bought, play };
}

type Make = (planned: PlannedStudy, side: Side, slot: Slot) => Trial;

/** Trials that are there as soon as they are asked for, so that one pass of the rule reaches its verdict. */
class OnDemand extends Trials {
  readonly #make: (side: Side, key: string) => Trial | undefined;
  readonly #steps: Map<string, Trials>;

  constructor(planned: PlannedStudy, make: Make) {
    super();
    const cases = new Map(allCases(planned.study).map((one) => [one.id, one]));
    this.#steps = new Map(planned.steps?.map((step) => [step.study.id, new OnDemand(step, make)]));
    this.#make = (side, key) => {
      const one = cases.get(key.slice(key.indexOf(" ") + 1));
      return one && make(planned, side, { case: one, trial: Number.parseInt(key, 10) });
    };
  }

  override within(step: string): Trials {
    return this.#steps.get(step) ?? super.within(step);
  }

  override of(side: Side): Map<string, Trial> {
    const made = super.of(side);
    const get = (key: string): Trial | undefined => {
      const trial = made.get(key) ?? this.#make(side, key);
      return trial && made.set(key, trial).get(key);
    };
    return Object.assign(new Map(), { get });
  }
}
