import type { Json } from "../data/json.js";
import type { Receipt } from "../model/receipt.js";
import { NOT_BOUGHT } from "../model/stored-answers.js";
import type { ReplayCall } from "../replay/replay-report.js";
import type { Fields } from "../scoring/fields/field.js";
import { inputsOf, type Round, sideOf } from "../verdict/comparison.js";
import { nextRound, type Standing } from "../verdict/next-round.js";
import { inputsToSettle } from "../verdict/rule.js";
import { type Side, type Slot, slotKey, Trials } from "../verdict/study.js";
import type { Obstacle, Trial } from "../verdict/trial.js";
import type { SuiteContext } from "./context.js";
import { caseExcerpt, type Room, trialExcerpt } from "./excerpts.js";
import { bareScore, type JudgeResult, judgedTrial, receiptsIn } from "./judged-trial.js";
import type { Log } from "./log.js";
import { expectedCalls, fits, type Outlay, outlayOf, whyJudgeIsOutOfReach, whyOutOfReach } from "./outlay.js";
import type { PlannedStudy, Setup } from "./planned-study.js";
import type { Work } from "./work.js";

/** A harness's run, as far as a study reads it. */
export interface TrialRun {
  output?: Json;
  artifacts: { substitution: { trial: Trial; receipts: Receipt[] }; report: { calls: ReplayCall[] } };
}

/** How a study's trials are answered and scored. */
export interface Means<Run extends TrialRun = TrialRun> {
  harness(work: Work, options: { limit: SuiteContext["limit"]; signal: AbortSignal }): Promise<Run>;
  judges(run: Run, scoring: { judge: string | null; fields?: Fields }, signal: AbortSignal): Promise<JudgeResult[]>;
  /** Runs one trial within the run's concurrency and time-out. */
  schedule<T>(trial: (signal: AbortSignal) => Promise<T>): Promise<T>;
  log: Log;
  room: Room;
  /** Buy nothing, and run no code of the user's. */
  dryRun?: boolean;
  /** What is kept back for the first rounds of later studies. */
  reserved?: Omit<Outlay, "ceiling">;
}

/** One trial that has run, with what it used. */
interface Played {
  slot: Slot;
  trial: Trial;
  receipts: Receipt[];
}

/** Runs a study round by round, until each of its candidates has a verdict. */
export async function runStudy<Run extends TrialRun>(
  setup: Setup,
  planned: PlannedStudy,
  means: Means<Run>,
): Promise<Standing[]> {
  const { study } = planned;
  const { log, dryRun, room, reserved = { usd: 0, unpriced: 0 } } = means;
  const trials = new Trials();
  const shown = new Set<string>();
  const reruns = new Map<string, ReplayCall[]>();
  /** By side, what its trials have cost so far. */
  const costs = new Map<string, number[]>();

  async function play(round: Round, slot: Slot, limit: SuiteContext["limit"]): Promise<Played> {
    const side = sideOf(round.candidate, round.role);
    const key = slotKey(slot.case.id, slot.trial);
    const work = planned.workOf(side, slot, reruns.get(key) ?? reruns.get(slotKey(slot.case.id, 1)));
    return means.schedule(async (signal) => {
      const run = await means.harness(work, { limit, signal });
      const { output: answer, artifacts } = run;
      if (round.role === "candidate" && "live" in work) reruns.set(key, artifacts.report.calls);
      const scoring = { judge: round.candidate.judge, fields: planned.fields };
      const { trial: unjudged, receipts } = artifacts.substitution;
      const results = unjudged.outcome === "error" ? [] : await means.judges(run, scoring, signal);
      const trial = judgedTrial(unjudged, results);
      const outcomes = answer === undefined ? undefined : planned.outcomesOf(slot.case, answer);
      return {
        slot,
        trial: trialExcerpt({ ...trial, answer, outcomes }, room.trial),
        receipts: [...receipts, ...receiptsIn(results)],
      };
    });
  }

  /** What a round will take: what its side's trials have cost so far or, at first, what their estimate is. */
  function outlayFor(round: Round): Outlay {
    const expected = outlayOf(round.slots.flatMap((slot) => expectedCalls(setup, planned, round, slot.case)));
    const seen = costs.get(JSON.stringify(sideOf(round.candidate, round.role)));
    return seen ? { ...expected, usd: (seen.reduce((a, b) => a + b) / seen.length) * round.slots.length } : expected;
  }

  /** Why a round must make do with stored answers. `taken` is what other rounds are about to spend. */
  async function obstacleTo(
    { round, comparison }: Extract<Standing, { round: Round }>,
    taken: Outlay,
  ): Promise<Obstacle | undefined> {
    if (planned.hasText && round.candidate.judge === null) return { kind: "no-judge" };
    // A first round was checked with the suite's plan. What it lacks after all is an error.
    const isPromised = !dryRun && !planned.optional && isFirst(round);
    const message = isPromised ? undefined : await whyOutOfReach(setup, planned, round);
    if (message) return { kind: "out-of-reach", message };
    const own = outlayFor(round);
    const all = { ...own, usd: taken.usd + own.usd, unpriced: taken.unpriced + own.unpriced };
    if (!isPromised && (dryRun || setup.context.store.mode === "strict" || whyJudgeIsOutOfReach(setup, round)))
      return { kind: "not-stored" };
    if (!isPromised && own.usd + own.unpriced > 0 && !fits(setup, all)) return overBudget(round, comparison);
    Object.assign(taken, all);
    return undefined;
  }

  /** What it would take to reach a verdict, at the gaps and costs seen so far. */
  function overBudget(round: Round, comparison: Standing["comparison"]): Obstacle {
    const { usd, unpriced } = outlayFor(round);
    const wanted = Math.min(inputsToSettle(comparison) ?? 0, study.cases.length) - inputsOf(comparison.sample).length;
    const times = round.role === "candidate" ? Math.max(1, wanted / round.slots.length) : 1;
    return { kind: "budget", usd: usd * times, unpriced: Math.ceil(unpriced * times) };
  }

  function isFirst({ candidate, role }: Round): boolean {
    return role === "candidate" && trials.of(sideOf(candidate, role)).size === 0;
  }

  async function playRound(
    { round, comparison }: Extract<Standing, { round: Round }>,
    obstacle: Obstacle | undefined,
  ): Promise<Played[]> {
    const limit = obstacle && (dryRun ? "quote" : "stored");
    const mayStop = planned.optional || !isFirst(round);
    const played = await Promise.all(round.slots.map((slot) => play(round, slot, limit)));
    return played.map((one) => {
      const { code, case: id, trial } = one.trial;
      const why =
        code === NOT_BOUGHT ? obstacle : code === "BUDGET_EXCEEDED" && mayStop && overBudget(round, comparison);
      return why ? { ...one, trial: { case: id, trial, ...bareScore("skipped"), obstacle: why } } : one;
    });
  }

  function takeDown(side: Side, { slot, trial, receipts }: Played): void {
    trials.add(side, trial);
    log({ kind: "trial", study: study.id, side, trial });
    log({ kind: "receipts", study: study.id, receipts });
    if (trial.outcome === "skipped") return;
    const seen = costs.get(JSON.stringify(side)) ?? [];
    seen.push(receipts.reduce((sum, { worth }) => sum + worth, 0));
    costs.set(JSON.stringify(side), seen);
    if (shown.has(slot.case.id)) return;
    const { task, reference } = planned.referenceOf(slot.case);
    log({ kind: "case", study: study.id, id: slot.case.id, ...caseExcerpt({ task, reference }, room.case) });
    shown.add(slot.case.id);
  }

  for (;;) {
    const standings = study.candidates.map((candidate) => nextRound(study, candidate, trials));
    const open = withoutRepeats(standings);
    if (open.length === 0) return standings;
    const taken = { ...reserved, ceiling: 0 };
    const admitted: [(typeof open)[number], Obstacle | undefined][] = [];
    // The cheapest round goes first, since its candidate could save most.
    for (const one of open.toSorted((a, b) => outlayFor(a.round).usd - outlayFor(b.round).usd))
      admitted.push([one, await obstacleTo(one, taken)]);
    const rounds = await Promise.all(
      admitted.map(async ([one, obstacle]) => [one.round, await playRound(one, obstacle)] as const),
    );
    for (const [round, played] of rounds) for (const one of played) takeDown(sideOf(round.candidate, round.role), one);
  }
}

/** The rounds that candidates need. Those that share a control ask it for each trial once. */
function withoutRepeats(standings: Standing[]): Extract<Standing, { round: Round }>[] {
  const asked = new Set<string>();
  return standings.flatMap((standing) => {
    if (!("round" in standing)) return [];
    const { round } = standing;
    const side = JSON.stringify(sideOf(round.candidate, round.role));
    const slots = round.slots.filter((slot) => asked.size < asked.add(side + slotKey(slot.case.id, slot.trial)).size);
    return slots.length > 0 ? [{ ...standing, round: { ...round, slots } }] : [];
  });
}
