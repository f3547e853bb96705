import type { ModelSite } from "../baseline/model-site.js";
import { groupBy } from "../data/group-by.js";
import type { SuiteHeader } from "../study/log/log.js";
import type { Plan } from "./report.js";
import { listOf } from "./wording.js";

const SETTERS = { tier: "tier", agentType: "agent type", phase: "phase" };

/** What to write, and where, to put one step on a candidate. */
export function howToSwap(header: SuiteHeader, step: string, name: string): string {
  const { model, instructions } = new Map(header.candidates).get(name) ?? {};
  if (!instructions) return howToSetModel(header, step, name);
  const added = "add the instructions to its system prompt";
  return model ? `${howToSetModel(header, step, name)}, and ${added}` : added;
}

function howToSetModel(header: SuiteHeader, step: string, name: string): string {
  const { places = [], candidates, scripted } = header;
  const { model = name, mode, configOptions } = new Map(candidates).get(name) ?? {};
  const options = Object.entries({ model, mode, configOptions })
    .flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${JSON.stringify(value)}`))
    .join(", ");
  if (!scripted) return `in your app, send these calls with ${options}`;
  const own = places.filter((place) => [place.name, place.step, "*"].includes(step));
  const sites = own.flatMap((place) => place.sites);
  const [first] = sites;
  if (!first || own.some((place) => place.sites.length === 0)) return `write ${options} in the options of its calls`;

  const lineOf = ({ workflow, line }: ModelSite): string => `${workflow} ${line}`;
  const isOneScript = places.every((place) => place.sites.every(({ workflow }) => workflow === first.workflow));
  const scripts = groupBy(sites, ({ file, workflow }) => file ?? (isOneScript ? "the script" : `"${workflow}"`));
  const where = listOf(
    [...scripts].map(([script, within]) => {
      const lines = [...new Set(within.map(({ line }) => `${line}`))];
      return `${lines.length > 1 ? "lines" : "line"} ${listOf(lines)} of ${script}`;
    }),
  );
  const sharing = places
    .filter((place) => !own.includes(place) && place.sites.some((site) => sites.map(lineOf).includes(lineOf(site))))
    .map((place) => place.name);
  const only = sharing.length > 0 ? `, for this step only: the call also runs ${listOf(sharing)}` : "";
  const { setBy } = first;
  if (setBy.kind === "model") return `on ${where}, change it to ${options}${only}`;
  if (setBy.kind === "computed") return `the model is computed on ${where}. Make it ${options}${only}`;
  const overrides = "name" in setBy ? `, to override its ${SETTERS[setBy.kind]} ${JSON.stringify(setBy.name)}` : "";
  return `on ${where}, add ${options}${overrides}${only}`;
}

/** All that `apply` needs to make some swaps. A trace has no script to make them in. */
export function editOf({ places = [], candidates, recorded }: SuiteHeader, swaps: [string, string][]): Plan["edit"] {
  const targets = swaps.map(([name, candidate]) => {
    const { step = name, from } = places.find((place) => place.name === name) ?? {};
    const { model = candidate, mode, configOptions } = new Map(candidates).get(candidate) ?? {};
    return { step, from, model, mode, configOptions };
  });
  return recorded && { ...recorded, targets };
}
