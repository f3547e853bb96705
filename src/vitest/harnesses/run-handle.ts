import type { HarnessRun } from "vitest-evals/harness";
import type { SuiteContext } from "../../study/context.js";
import type { Work } from "../../study/trials/work.js";

/** What a harness of ours tells its scorers, and no reporter may see. */
interface Private {
  /** The credentials that the run was given, or used. */
  secrets?: string[];
  /** For a trial, its work, and the runner, stored answers and budget that did it. */
  trial?: { context: SuiteContext; work: Work };
}

/** The artifact `agentprismEvals`. Its one field is private, so a copy of a run as JSON, or for another process, has none of it. */
export class RunHandle {
  readonly #held: Private;

  constructor(held: Private) {
    this.#held = held;
  }

  /** What a run's handle holds. A run of another's harness has none. */
  static of({ artifacts }: Pick<HarnessRun, "artifacts">): Private {
    const handle: unknown = artifacts?.agentprismEvals;
    return handle instanceof RunHandle ? handle.#held : {};
  }
}
