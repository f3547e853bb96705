import type { CascadePolicy } from "../cascade/policy.js";
import type { UnseenValues } from "../scoring/fields/unseen-values.js";
import type { Cause } from "./decision.js";
import type { Price, Trial } from "./trial.js";

/** One recorded call, or one whole recorded run, as far as a verdict needs to know it. */
export interface Case {
  /** Unique within its study. */
  id: string;
  /** The name of the recorded run. */
  baseline: string;
  /** Its file, from the project's root. */
  file?: string;
  label: string;
  /** A digest of the request. Cases that share it are one input. */
  input: string;
  /** Of one of the recorded calls, or runs, that it stands for. */
  recorded: Price;
  /** How many of those there are. Default 1. */
  weight?: number;
  /** For a run, how many of its calls are swapped. Default 1. */
  calls?: number;
  /** For a run, a digest of the requests that are swapped. Runs that share it ask a candidate nothing new. */
  asks?: string;
  /** For a run whose steps can speak for it, the inputs of its changed calls. They are cases of the study's `steps`. */
  changed?: string[];
  /** An older run lent it, and its price is not today's. */
  lent?: boolean;
  /** The characters of its request. */
  size?: number;
  /** The values of its run's arguments and attributes that other runs have too. */
  traits?: string[];
  /** Set for a challenge, with the fields that it expects as JSON, and whether no recorded answer has them. */
  challenge?: { step: string; expects: string; isNew: boolean };
  /** The reference's booleans, labels and empty or filled lists. */
  outcomes: string[];
  /** A secret was redacted in its request, which may have taken away what the step looks for. */
  redacted?: boolean;
  /** A changed script fails on it even when every model answers as recorded. */
  broken?: boolean;
}

/** What is tried in place of the recorded model: another model, a plan or a changed script. */
export interface StudyCandidate {
  name: string;
  /** The judge of its free text, and of the control that it is held against. */
  judge: string | null;
  crossHarness: boolean;
  /** Its answers must have log-probabilities, even if that buys stored ones again. */
  logprobs?: true;
  /** Set on a cascade, whose trials are made from those of its models. */
  policy?: CascadePolicy;
  /** Why it gets no trials. */
  blocked?: Cause;
}

/** One step as recorded on one model, tried in isolation. */
interface StepSubject {
  kind: "step";
  step: string;
  /** How a plan names it: the step, with the recorded model if the step has several. */
  name: string;
  models: string[];
  /** Recorded settings that no model is sent. */
  unsent?: string[];
  untestable: { baseline: string; label: string; reason: string }[];
}

/** The whole workflow, rerun with some steps swapped or with a changed script. */
interface WorkflowSubject {
  kind: "workflow";
  /** From step to candidate. */
  swaps: Record<string, string>;
  /** The steps that the swaps are of, without the recorded model that a name may hold. */
  steps: string[];
  /** The share of the recorded runs that the change touches, and that its cost is of. Default 1. */
  share?: number;
  /** It changes no model, so it is searched for what broke, and need not prove the margin. */
  guard?: boolean;
  /**
   * A changed script. Of `probedSteps`, it is known to leave alone all but `changedSteps`. It `isSwap` if it changes a
   * model, and gives the recorded results on the recorded answers.
   */
  script?: { path: string; changedSteps: string[]; probedSteps: string[]; isSwap?: boolean };
}

/** The settings that decide which trials are run. */
export interface Rules {
  margin: number;
  earlyStop: boolean;
  control: boolean;
  /** Exactly this many trials for each input that is tried. */
  trials?: number;
  mostInputs?: number;
  /** A gap is expected, so a part of the inputs rejects only by showing it to be over the margin. */
  patient?: boolean;
  /** A verdict can fail the run. */
  gated?: boolean;
  /** The gate demands that whole reruns prove the margin. */
  proven?: boolean;
  /** The user ran the trials, so there are no rounds: the verdict rests on all that there is. */
  byHand?: boolean;
}

/** What a step, or the whole workflow, takes in an average recorded run, and over how many calls. */
export interface PerRun extends Price {
  calls: number;
  /** The part of `cost` that is of calls which cannot be tested. */
  untestable?: number;
  /** The part of `cost` that is of calls which could be tested, and are not among the cases. */
  unseen?: number;
}

/** What the policies of a step's cascades are made of. */
export interface Cascading extends Pick<CascadePolicy, "step" | "recorded" | "fields"> {
  candidates: Record<string, CascadePolicy["first"]>;
  /** An answer that changed files, or is one turn of several, cannot be taken back. */
  onlySmall: boolean;
  /** A candidate that held at the step, and then failed the whole workflow. */
  refuted?: string;
}

/** One question: are these candidates comparable on these cases? It is plain data. */
export interface Study {
  /** Unique within its suite. */
  id: string;
  subject: StepSubject | WorkflowSubject;
  /** In the order in which they are tried. */
  cases: Case[];
  /** Cases of the same step on other recorded models, with the outcomes that `cases` lack. They stay out of the mean. */
  borrowed?: Case[];
  /** Inputs of the user's making, whose answers are known. They stay out of the mean too. */
  challenges?: Case[];
  candidates: StudyCandidate[];
  rules: Rules;
  perRun: PerRun;
  /** So many of its answers are free text that a candidate with no judge cannot get a verdict. */
  needsJudge?: boolean;
  /** From how many options the advice will pick a candidate, or has picked the plan. Default 1. */
  options?: number;
  /** Set if cascades of its candidates are tried. */
  cascades?: Cascading;
  /** What the recorded answers never show, for each step that is swapped. */
  unseen?: (UnseenValues & { step: string })[];
  /** By code, the share of the recorded calls that broke, such as by being cut off. */
  recordedBreaks?: Record<string, number>;
  /** For a workflow, each step that it changes, tried in isolation with one candidate. */
  steps?: Study[];
}

/** Whose trial it is: a candidate's, or the control's as one judge scores it, against the recording or its first `self`. */
export type Side = { candidate: string; logprobs?: true } | { controlFor: string | null; self?: true };

/** Whether a side holds the control against itself. */
export function isSelf(side: Side): boolean {
  return "controlFor" in side && side.self === true;
}

/** One trial of one case. */
export interface Slot {
  case: Case;
  /** From 1. */
  trial: number;
}

/** The trials of a study so far. A later trial in the same slot replaces the earlier one. */
export class Trials {
  readonly #bySide = new Map<string, Map<string, Trial>>();
  readonly #byStep = new Map<string, Trials>();
  readonly #concluded = new Map<string, unknown>();

  /** What `work` gives. Once that `isFinal`, further trials cannot change it, so it is not worked out again. */
  conclude<T>(key: string, work: () => T, isFinal: (found: T) => unknown = () => true): T {
    const found = (this.#concluded.get(key) as T | undefined) ?? work();
    if (isFinal(found)) this.#concluded.set(key, found);
    return found;
  }

  /** The trials of the one of the study's `steps` that has this id. */
  within(step: string): Trials {
    const trials = this.#byStep.get(step) ?? new Trials();
    this.#byStep.set(step, trials);
    return trials;
  }

  /** The same trials, with others for one side. */
  with(side: Side, own: Map<string, Trial>): Trials {
    const trials = new Trials();
    for (const [key, its] of [...this.#bySide, [JSON.stringify(side), own] as const]) trials.#bySide.set(key, its);
    return trials;
  }

  add(side: Side, trial: Trial): void {
    this.of(side).set(slotKey(trial.case, trial.trial), trial);
  }

  /** Drops some trials, so that they are asked for again. */
  forget(isOutdated: (trial: Trial) => boolean): void {
    this.#concluded.clear();
    for (const trials of this.#bySide.values())
      for (const [key, trial] of trials) if (isOutdated(trial)) trials.delete(key);
  }

  /** One side's trials, by `slotKey`. */
  of(side: Side): Map<string, Trial> {
    const key = JSON.stringify(side);
    const trials = this.#bySide.get(key) ?? new Map<string, Trial>();
    this.#bySide.set(key, trials);
    return trials;
  }
}

/** Every case that a study may try. */
export function allCases(study: Pick<Study, "cases" | "borrowed" | "challenges">): Case[] {
  return [...study.cases, ...(study.borrowed ?? []), ...(study.challenges ?? [])];
}

/** The same, with those of the study's `steps`. */
export function casesWithin(study: Study): Case[] {
  return [...new Map([study, ...(study.steps ?? [])].flatMap(allCases).map((one) => [one.id, one])).values()];
}

/** Names a slot within one side of a study. */
export function slotKey(caseId: string, trial: number): string {
  return `${trial} ${caseId}`;
}

/** Each of some slots once. */
export function distinctSlots(slots: Slot[]): Slot[] {
  return [...new Map(slots.map((slot) => [slotKey(slot.case.id, slot.trial), slot])).values()];
}

/** Trials 1 to `trials` of some cases. */
export function slotsOf(cases: Case[], trials: number): Slot[] {
  return Array.from({ length: trials }, (_, at) => cases.map((one) => ({ case: one, trial: at + 1 }))).flat();
}

/** How many inputs a study starts with. */
export const FIRST_ROUND = 8;

/** The cases that a study's mean may be taken over. */
export function inputsToTry({ cases, rules }: Pick<Study, "rules" | "cases">): Case[] {
  return cases.slice(0, inputLimit(rules));
}

/** How many inputs a study tries at most, unless it is told otherwise. */
export const MOST_INPUTS = 300;

/** How many inputs a study may try, however many are recorded. */
export function inputLimit({ mostInputs, earlyStop, byHand }: Rules): number {
  return mostInputs ?? (earlyStop && !byHand ? MOST_INPUTS : Number.POSITIVE_INFINITY);
}
