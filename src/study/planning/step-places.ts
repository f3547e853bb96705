import type { Baseline } from "../../baseline/baseline.js";
import type { SourceCall } from "../../baseline/cases.js";
import { type ModelSite, siteFinder } from "../../baseline/model-site.js";
import { groupBy } from "../../data/group-by.js";
import { partsOf } from "../trials/work.js";

/** Where one step, as recorded on one model, gets that model. It has no sites if none was found in the script. */
export interface StepPlace {
  step: string;
  name: string;
  sites: ModelSite[];
}

/** Each step's place in `today`'s script or else, since lines move, in the version that most of today's calls ran on. */
export function placesOf(
  steps: Map<string, SourceCall[]>,
  today?: Pick<Baseline, "script" | "workflows">,
): StepPlace[] {
  const parts = [...steps].flatMap(([step, calls]) => partsOf(step, calls));
  return parts.map(({ step, name, calls }) => {
    const newer = calls.filter(({ source }) => !source.older);
    const versions = [...groupBy(newer.length > 0 ? newer : calls, ({ source }) => source.baseline.script).values()];
    const own = versions.reduce((most, one) => (one.length >= most.length ? one : most));
    const find = siteFinder(today ?? own[0].source.baseline);
    const sites = own.flatMap(({ call }) => find(call) ?? []);
    return { step, name, sites: [...new Map(sites.map((site) => [`${site.workflow} ${site.line}`, site])).values()] };
  });
}
