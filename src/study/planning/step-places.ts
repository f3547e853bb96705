import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { SourceCall } from "../../baseline/cases.js";
import { callFinder, type ModelSite, type ScriptText, siteOf } from "../../baseline/model-site.js";
import { parseScript } from "../../baseline/script.js";
import { groupBy } from "../../data/group-by.js";
import { partsOf } from "../trials/work.js";
import type { ChangedScript } from "./changed-script.js";

/** Where one step, as recorded on one model, gets that model. It has no sites if none was found in the script. */
export interface StepPlace {
  step: string;
  name: string;
  /** The model spec that its calls asked for, if the step has several. */
  from?: string;
  sites: ModelSite[];
}

/** Each step's place in `today`'s script or else in the version that most of today's calls ran on, as `root` has it now. */
export function placesOf(steps: Map<string, SourceCall[]>, root: string, today?: ChangedScript): StepPlace[] {
  const parts = [...steps].flatMap(([step, calls]) => partsOf(step, calls));
  const inProject = scriptFinder(root);
  return parts.map(({ step, name, from, calls }) => {
    const newer = calls.filter(({ source }) => !source.older);
    const versions = [...groupBy(newer.length > 0 ? newer : calls, ({ source }) => source.baseline.script).values()];
    const own = versions.reduce((most, one) => (one.length >= most.length ? one : most));
    const { script, workflows = {} } = { ...own[0].source.baseline, ...today };
    const main = today ? [{ text: today.text, file: today.path }] : script ? [inProject(script)] : [];
    const find = callFinder([...main, ...Object.values(workflows).map(inProject)]);
    const sites = own.flatMap(({ call }) => {
      const written = find(call);
      return written ? siteOf(written, call) : [];
    });
    const distinct = new Map(sites.map((site) => [`${site.workflow} ${site.line}`, site]));
    return { step, name, from, sites: [...distinct.values()] };
  });
}

/** A baseline does not say which file its script was in. That is the one with its text, or the only one with its name. */
function scriptFinder(root: string): (text: string) => ScriptText {
  let all: (ScriptText & { name?: string })[] | undefined;
  return (text) => {
    const where = { cwd: root, ignore: ["**/node_modules", "**/dist"], deep: 5, followSymbolicLinks: false };
    all ??= globSync(["**/*.?(m)js", ".agentprism/**/*.?(m)js"], where).flatMap((file) => {
      const found = orNothing(() => readFileSync(join(root, file), "utf8"));
      return found?.includes("export const meta") ? { file, text: found, name: nameOf(found) } : [];
    });
    const name = nameOf(text);
    const named = all.filter((one) => one.name === name);
    const [only, other] = named.length > 1 ? named.filter((one) => one.text === text) : named;
    return only && !other ? only : { text };
  };
}

function nameOf(script: string): string | undefined {
  return orNothing(() => parseScript(script).meta.name);
}

function orNothing(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
