import type { AgentCaseReport } from "../../agents/agent-report.js";
import type { Trial } from "../../verdict/trial.js";
import type { CaseReport, ControlReport } from "../report.js";
import { html, Markup } from "./markup.js";

/** The cases of a step or a plan, with the control's trials: all its candidates share them. */
interface Shared {
  cases: CaseReport[];
  controls: ControlReport[];
}

type View = { title: string; summary: string } & (
  | { shared: number; results: Trial[] }
  | { instruction: string; results: AgentCaseReport["results"] }
);

/** What the page's script reads. */
export interface PageData {
  views: View[];
  shared: Shared[];
}

/**
 * The trials behind the page's buttons. They travel as JSON and the browser draws the one that is asked for, so that
 * neither writing nor opening the page takes markup or a diff for each.
 */
export class TrialData {
  readonly #views: View[] = [];
  readonly #shared: Shared[] = [];

  /** Adds the cases and controls that several views refer to, and returns their number. */
  share({ cases, controls }: Shared): number {
    return this.#shared.push({ cases, controls }) - 1;
  }

  /** Adds a view, and returns the attributes of a button that opens it. */
  opener(view: View): Markup {
    return html`type="button" aria-haspopup="dialog" data-view="${this.#views.push(view) - 1}"`;
  }

  /** Everything added so far. With no `<` in it, nothing can end the element. */
  element(): Markup {
    const json = JSON.stringify({ views: this.#views, shared: this.#shared } satisfies PageData).replaceAll(
      "<",
      "\\u003c",
    );
    return new Markup(`<script type="application/json" id="data">${json}</script>`);
  }
}
