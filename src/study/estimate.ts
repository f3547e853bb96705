import { profileOf } from "../model/runner.js";
import { NOT_BOUGHT } from "../model/stored-answers.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import { judgePrompt } from "../scoring/judge/judge-prompt.js";
import type { Arm, Observation } from "../verdict/study.js";
import type { Attempt } from "./attempt.js";
import { Conductor } from "./conductor.js";
import type { Experiment, Setup } from "./experiment.js";
import { type Owed, owedBy } from "./owed.js";
import { expectedCost } from "./pricing.js";
import { referenceOf } from "./score-attempt.js";
import { runStudy, type Slot, type Trials } from "./waves.js";

/** What an experiment may have to buy. */
export interface Quote {
  /** Each call with the trial that it is for. */
  owed: (Owed & { trial: number })[];
  /** Why its control cannot be had, if one may be needed. */
  uncontrolled?: string;
}

/** A trial as far as the stored answers take it: to its score, or to what it would buy. */
type Played = { scored: Observation } | { answering: Owed[]; judging: Owed[] };

/**
 * Plays an experiment through on the stored answers, buying nothing. A trial that is not stored is taken to pass, so
 * that it stops nothing early, and to need its judge and the control all the same.
 */
export async function quoteExperiment(setup: Setup, experiment: Experiment): Promise<Quote> {
  const lab = { ...setup.lab, quoting: true };
  const conductor = new Conductor({ ...setup, lab }, experiment);
  const quote: Quote = { owed: [] };
  const undecided = new Set<string | null>();
  const ignore = (): void => {};
  const firstUnstored = lab.store.lastTrial() + 1;
  const played = new Map<string, Promise<Played>>();

  const playOnce = async (arm: Arm | null, judge: string | null, slot: Slot): Promise<Played> => {
    const attempt = await (arm ? conductor.attempt(arm, slot) : conductor.controlAttempt(slot));
    const answering = await owedBy(lab, attempt);
    const scored = answering.length > 0 ? undefined : await conductor.score(attempt, judge, slot, ignore);
    return scored && scored.code !== NOT_BOUGHT
      ? { scored }
      : { answering, judging: judging(setup, experiment, attempt, judge) };
  };
  const controlled = new Set<string>();
  const play = async (arm: Arm | null, judge: string | null, slot: Slot): Promise<Observation> => {
    const { trial } = slot;
    // Past the last stored trial, all trials of a case come to the same.
    const key = JSON.stringify([arm?.name, judge, slot.case.id, Math.min(trial, firstUnstored)]);
    const playing = played.get(key) ?? playOnce(arm, judge, slot);
    played.set(key, playing);
    const outcome = await playing;
    if ("scored" in outcome) return { ...outcome.scored, trial };
    // The control answers once, however many judges score it.
    const isCounted = !arm && controlled.has(`${trial} ${slot.case.id}`);
    if (!arm) controlled.add(`${trial} ${slot.case.id}`);
    quote.owed.push(
      ...[...(isCounted ? [] : outcome.answering), ...outcome.judging].map((call) => ({ ...call, trial })),
    );
    undecided.add(judge);
    return { case: slot.case.id, trial, outcome: "pass", differences: [], notes: [] };
  };
  const trials: Trials = {
    candidate: (arm, slot) => play(arm, arm.judge, slot),
    async control(judge, slots) {
      quote.uncontrolled = await conductor.controlObstacle();
      return quote.uncontrolled ?? Promise.all(slots.map((slot) => play(null, judge, slot)));
    },
  };
  const { design } = experiment;
  const progress = await runStudy(design, setup, trials, ignore);
  for (const judge of undecided) await progress.extendControl(judge, design.trialsPerCase, trials.control, ignore);
  return quote;
}

/** The two orders of one round. */
function judging(
  { lab, judges, options }: Setup,
  { fields }: Experiment,
  attempt: Attempt,
  name: string | null,
): Owed[] {
  const judge = judges.find(({ model }) => model === name);
  const { task, reference, schema } = referenceOf(attempt.assignment);
  if (!judge || !hasFreeText(reference, { schema, fields })) return [];
  const text = JSON.stringify(reference);
  const cost = expectedCost(lab, judge.model, judgePrompt({ task, first: text, second: text, rubric: options.rubric }));
  const call: Owed = {
    role: "judge",
    cost,
    problem: profileOf(judge.runner ?? lab.runner, judge.model).problem?.message,
  };
  return [call, call];
}
