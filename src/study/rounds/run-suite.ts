import { MOST_REPEATED, type Standing } from "../../verdict/next-round.js";
import { inputLimit } from "../../verdict/study.js";
import { estimateSuite } from "../forecast/estimate.js";
import { openForecast } from "../forecast/forecast.js";
import { planReserve } from "../forecast/kept-back.js";
import { roomFor } from "../log/excerpts.js";
import type { Log } from "../log/log.js";
import { expectedCostOf } from "../money/expected-cost.js";
import { callsOf, firstRounds, refusals } from "../money/preflight.js";
import type { PlannedSuite } from "../planning/plan-suite.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import { acceptScript } from "./accept.js";
import { confirm, confirmation, type EndedStudy } from "./confirm.js";
import type { SuiteRun } from "./run-rounds.js";
import { runStudy } from "./run-study.js";

/**
 * Runs a suite: its studies in turn, the one that could save most first, and then the cheapest plan. It rejects, before
 * anything is bought, if the suite cannot start. `onEnd` is told of each study that has ended.
 */
export async function runSuite(
  { header, setup, studies: known, appGuard, confirms, accepts }: PlannedSuite,
  given: Omit<SuiteRun, "room">,
  onEnd: (id: string) => void = () => {},
): Promise<void> {
  const guard = await appGuard?.(given.log);
  if (guard) given.log({ kind: "study", study: guard.study });
  const studies = guard ? [...known, guard] : known;
  const mostOf = (what: "candidates" | "cases"): number =>
    studies.reduce(
      (sum, { study }) =>
        sum +
        Math.max(Math.min(study.cases.length, inputLimit(study.rules)), MOST_REPEATED) *
          (what === "cases" ? 1 : study.candidates.length),
      0,
    );
  const forecast = openForecast(setup);
  const log: Log = (entry) => {
    forecast.see(entry);
    given.log(entry);
  };
  const run = { ...given, log, room: roomFor(mostOf("candidates"), mostOf("cases")) };
  const problems = await refusals(setup, studies, run.schedule);
  if (problems.length > 0 && !header.dryRun) throw new Error(`Nothing was bought. ${problems.join(" ")}`);
  for (const text of problems) run.log({ kind: "note", text: `A real run would be refused. ${text}` });

  const firstCalls = (planned: PlannedStudy) => firstRounds(planned).flatMap((round) => callsOf(setup, planned, round));
  const waiting = studies.map((planned) => ({ planned, first: firstCalls(planned), saving: mostSaving(planned) }));
  waiting.sort((a, b) => b.saving - a.saving);
  const ended: EndedStudy[] = [];
  const reserveFor = confirms && !header.dryRun ? planReserve(setup, forecast) : undefined;
  for (const [at, { planned }] of waiting.entries()) {
    const reserved = expectedCostOf(waiting.slice(at + 1).flatMap(({ first }) => first));
    const keptBack = (standings: Standing[]) => reserveFor?.([...ended, { planned, standings }]);
    const standings = await runStudy(setup, planned, { ...run, reserved, keptBack });
    ended.push({ planned, standings });
    if (accepts && standings[0] && planned.study.subject.kind === "workflow")
      await acceptScript(setup, accepts, standings[0], run);
    onEnd(planned.study.id);
  }
  const follow = async (planned: PlannedStudy): Promise<EndedStudy> => {
    log({ kind: "study", study: planned.study, optional: planned.optional });
    return { planned, standings: await runStudy(setup, planned, run) };
  };
  if (confirms)
    await confirm(setup, ended, run, async (change) => follow(await confirmation(setup, change, run)), follow);
  if (header.dryRun) log(await estimateSuite(setup, forecast, ended, confirms));
}

/** A step can save no more than it costs. A change that the user named comes before any step. */
function mostSaving({ study }: PlannedStudy): number {
  return study.subject.kind === "workflow" ? Number.MAX_VALUE : (study.perRun.cost ?? 0);
}
