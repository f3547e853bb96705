import { inStableOrder } from "../../baseline/cases.js";
import { canonicalJson } from "../../data/json.js";
import { steadyRandom } from "../../data/random.js";
import { allCases, isSelf, type Side } from "../../verdict/study.js";
import { pointsOf } from "../../verdict/trial.js";
import type { Entry } from "../log/log.js";
import type { PlannedStudy } from "../planning/planned-study.js";
import { confirm, confirmation, type EndedStudy } from "../rounds/confirm.js";
import type { Setup } from "../setup.js";
import { assumedRun, type Bought } from "./assumed-run.js";
import { failureRates, type Outlook, recordedRepeats } from "./outlook.js";
import { callLister } from "./possible-calls.js";

/** What a suite has yet to buy, by its own loop on the answers so far and on assumed ones. */
export interface Forecast {
  /** Takes note of a trial that has run. One of a workflow's step counts as that step's own. */
  see(entry: Entry): void;
  /** For each outlook, the calls that finish the studies, unless they `haveEnded`, and that confirm their best plan. */
  play(ended: EndedStudy[], outlooks: Outlook[], how: { haveEnded?: true; confirms: boolean }): Promise<Bought[][]>;
  callsOf: ReturnType<typeof callLister>;
}

/** To lay a plan out replays every run, so an assumed one is laid out on no more than these. */
export const MOST_RUNS = 100;

/** Opens the forecast of one run of a suite. It calls no model, and gives the same figures every time. */
export function openForecast(setup: Setup): Forecast {
  const seen = new Map<string, Extract<Entry, { kind: "trial" }>>();
  const keyOf = (study: string, side: Side, id: string, trial: number): string =>
    JSON.stringify([study, side, id, trial]);
  const plans = new Map<string, PlannedStudy>();
  const callsOf = callLister(setup);
  const runs = inStableOrder(setup.sources.map((source) => ({ source })));
  const few = { ...setup, sources: runs.slice(0, MOST_RUNS).map(({ source }) => source) };
  const unlogged = { log() {} };

  /** The scores so far, by step and model. The recorded model's are under the step alone. */
  function scoresIn(ended: EndedStudy[]): Map<string, number[]> {
    const scores = recordedRepeats(setup);
    for (const planned of ended.flatMap((one) => one.planned.steps ?? one.planned)) {
      const cases = new Map(allCases(planned.study).map((one) => [one.id, one]));
      for (const { study, side, trial } of seen.values()) {
        const [one, points] = [study === planned.study.id && cases.get(trial.case), pointsOf(trial)];
        const [call] = one ? callsOf(planned, side, one) : [];
        if (!call?.like || points === undefined || isSelf(side)) continue;
        const key = call.role === "candidate" ? `${call.like.step}\n${call.model}` : call.like.step;
        scores.set(key, [...(scores.get(key) ?? []), points]);
      }
    }
    return scores;
  }

  return {
    callsOf,
    see(entry) {
      if (entry.kind !== "trial") return;
      const { side, trial, step: study = entry.study } = entry;
      if (!trial.obstacle || trial.obstacle.kind === "no-judge")
        seen.set(keyOf(study, side, trial.case, trial.trial), { ...entry, study });
    },
    async play(ended, outlooks, { haveEnded, confirms }) {
      const studies = ended.filter(({ planned }) => !planned.optional);
      const scores = scoresIn(studies);
      const all: Bought[][] = [];
      for (const outlook of outlooks) {
        const { play, bought } = assumedRun({
          stored: ({ study }, side, slot) => seen.get(keyOf(study.id, side, slot.case.id, slot.trial))?.trial,
          callsOf,
          rateOf: failureRates(outlook, scores),
          random: steadyRandom(all.length),
          rewords: outlook.rewords,
        });
        const played = studies.map(({ planned }) => ({ planned, standings: play(planned) }));
        if (haveEnded) bought.length = 0;
        if (confirms)
          await confirm(setup, haveEnded ? [...studies] : played, unlogged, async (change) => {
            const key = canonicalJson(change);
            const planned = plans.get(key) ?? (await confirmation(few, change, unlogged));
            plans.set(key, planned);
            return { planned, standings: play(planned) };
          });
        all.push(bought);
      }
      return all;
    },
  };
}
