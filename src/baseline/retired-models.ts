import { groupBy } from "../data/group-by.js";
import { sha256 } from "../data/json.js";
import type { Baseline } from "./baseline.js";

/** When a run was recorded, on which version of its script, and which model each of its steps asked for. */
export interface ModelUse {
  /** In milliseconds. Absent if the baseline does not say. */
  at?: number;
  version: string;
  steps: { step: string; model: string }[];
}

/** A model is retired once its absence would be less likely than this if the step still used it. */
const BY_CHANCE = 0.01;

/** What tells a run's place in the history of its workflow. */
export function modelUseOf({ recordedAt, script, workflows, calls }: Baseline): ModelUse {
  const agents = calls.filter(({ kind }) => kind === "agent");
  const steps = agents.map(({ step, options: { model = "default" } }) => ({ step, model }));
  return {
    at: recordedAt === undefined ? undefined : Date.parse(recordedAt),
    version: sha256(JSON.stringify([script, workflows])).slice(0, 16),
    steps: [...groupBy(steps, ({ step, model }) => JSON.stringify([step, model])).values()].map(([first]) => first),
  };
}

/**
 * The models that a step has left, each with the time of its last use. A step that uses two models side by side leaves
 * neither, since its runs on them are mixed in time.
 */
export function retiredModels(runs: ModelUse[]): { step: string; model: string; until: number }[] {
  const dated = runs.flatMap(({ at, ...run }) => (at === undefined ? [] : { ...run, at })).sort((a, b) => a.at - b.at);
  const uses = dated.flatMap((run) => run.steps.map((use) => ({ ...use, run })));
  return [...groupBy(uses, ({ step }) => step)].flatMap(([step, ofStep]) => {
    const all = [...new Set(ofStep.map(({ run }) => run))];
    return [...groupBy(ofStep, ({ model }) => model)].flatMap(([model, own]) => {
      const last = (own.at(-1) ?? own[0]).run;
      const later = all.filter(({ at }) => at > last.at);
      const chance = own.reduce((product, _, drawn) => product * (1 - later.length / (all.length - drawn)), 1);
      const isEdited = later.length > 0 && own.every(({ run }) => run.version !== later.at(-1)?.version);
      return isEdited || chance < BY_CHANCE ? { step, model, until: last.at } : [];
    });
  });
}
