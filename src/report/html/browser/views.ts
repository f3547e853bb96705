import type { Trial } from "../../../verdict/trial.js";
import type { PageData, View } from "../trial-data.js";
import type { Child, Elements } from "./elements.js";
import type { TrialRenderer } from "./trials.js";

export type Views = ReturnType<typeof views>;

/** A trial of a view. */
export interface ViewTrial {
  /** How an address names the trial, and its input. */
  key: string;
  input?: string;
  name: string;
  outcome: Trial["outcome"];
  draw(): Child;
}

/** Reads the page's data, the first time that it is needed. */
export function views({ el, link }: Elements, { signs, comparison, agentRun }: TrialRenderer) {
  let parsed: PageData | undefined;
  function data(): PageData {
    parsed ??= JSON.parse(document.getElementById("data")?.textContent ?? "") as PageData;
    return parsed;
  }

  function entries(view: View): ViewTrial[] {
    if (!("study" in view))
      return view.results.map((one) => ({
        key: `${one.trial}`,
        name: `trial ${one.trial}`,
        outcome: one.outcome,
        draw: () => agentRun(one, view.instruction),
      }));
    const cases = new Map(data().studies[view.study]?.map((one) => [one.id, one]));
    return view.results
      .filter(({ outcome }) => outcome !== "skipped")
      .map((result) => {
        const one = cases.get(result.case);
        return {
          key: [result.case, result.trial, result.judgement?.model].filter(Boolean).join(" "),
          input: result.case,
          name: `${one ? `${one.baseline} · ${one.label}` : result.case} · trial ${result.trial}`,
          outcome: result.outcome,
          draw: () => [
            el("p", "links", el("small", "", one?.file), answersTo(view.place, result.case, view)),
            comparison(result, one, view.who),
          ],
        };
      });
  }

  /** A link to the trials of each one that answered an input, or an agent's case, with a sign for each trial. */
  function answersTo(place: string, input?: string, except?: View): Child {
    return Object.entries(data().views).map(([id, view]) => {
      if (view.place !== place || view === except) return null;
      const own = view.results.filter((one) => one.outcome !== "skipped" && (!("case" in one) || one.case === input));
      const text = `${own.map(({ outcome }) => signs[outcome]).join("")} ${view.name}`;
      return own.length > 0 && link(`#${new URLSearchParams({ view: id, ...(input && { input }) })}`, text);
    });
  }

  return { data, entries, answersTo };
}
