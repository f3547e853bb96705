import type { AgentCaseReport } from "../../agents/agent-report.js";
import type { Trial } from "../../verdict/trial.js";
import type { CaseReport } from "../report.js";
import { Markup } from "./markup.js";

/** Some trials under one heading: a candidate's or the control's on a study's cases, or an agent's on one case. */
export type View = {
  /** The suite, with the step or the agent's case. */
  place: string;
  /** The candidate, the control or the agent. */
  name: string;
  summary: string;
} & ({ study: number; who: string; results: Trial[] } | { instruction: string; results: AgentCaseReport["results"] });

/** What the page's script reads. */
export interface PageData {
  /** By the name that an address gives. */
  views: Record<string, View>;
  /** The cases of each study, which all its views share. */
  studies: CaseReport[][];
}

/**
 * The trials behind the page's links. They travel as JSON and the browser draws the one that is asked for, so that
 * neither writing nor opening the page takes markup or a diff for each.
 */
export class TrialData {
  readonly #data: PageData = { views: {}, studies: [] };

  /** Adds the cases of a study, and returns its number. */
  share(cases: CaseReport[]): number {
    return this.#data.studies.push(cases) - 1;
  }

  /** Adds a view, and returns its address. That is made of names, so it still holds in the next run's page. */
  add(view: View): string {
    let id = `${view.place}: ${view.name}`;
    while (id in this.#data.views) id += "'";
    this.#data.views[id] = view;
    return `#${new URLSearchParams({ view: id })}`;
  }

  /** Everything added so far. With no `<` in it, nothing can end the element. */
  element(): Markup {
    const json = JSON.stringify(this.#data).replaceAll("<", "\\u003c");
    return new Markup(`<script type="application/json" id="data">${json}</script>`);
  }
}
