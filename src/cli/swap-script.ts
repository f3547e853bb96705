import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import MagicString from "magic-string";
import type { BaselineCall } from "../baseline/baseline.js";
import { callFinder } from "../baseline/model-site.js";
import { setOptions } from "../baseline/set-options.js";
import type { Source } from "../baseline/source.js";
import { groupBy } from "../data/group-by.js";
import { canonicalJson } from "../data/json.js";
import { type Request, requestKey } from "../model/request.js";
import { requestFor } from "../replay/candidate.js";
import { type Target, targetFor } from "../replay/targets.js";
import type { Plan } from "../report/report.js";
import { listOf } from "../report/wording.js";
import { readChangedScript } from "../study/planning/changed-script.js";
import { probe } from "../study/planning/probe.js";
import { openSources } from "../study/planning/sources.js";
import { rerunOf } from "../study/trials/answer-trial.js";

/** A recorded call of a swapped step, and what was tested in its place. */
interface Moved {
  call: BaselineCall;
  wanted: Request;
}

/** The files of a script and of its nested workflows, with the swaps made, and the other steps that have changed. */
interface Swapped {
  files: Map<string, MagicString>;
  changedSteps: string[];
}

const OPTIONS = ["model", "mode", "configOptions"] as const;

/**
 * Makes a plan's swaps in memory. The recorded runs are replayed for free before and after, and it throws unless the
 * swapped steps then ask just what was tested, and every other step what it did before.
 */
export async function swapScript(
  root: string,
  path: string,
  runs: string[],
  edit: NonNullable<Plan["edit"]>,
): Promise<Swapped> {
  const sources = await openSources(root).find(runs);
  const files = new Map<string, MagicString>();
  const textOf = async (file: string): Promise<string> => {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    if (!files.has(file)) files.set(file, new MagicString(decoder.decode(await readFile(resolve(root, file)))));
    return `${files.get(file)}`.replace(/^\uFEFF/, "");
  };
  const asked = async (): Promise<Map<string, BaselineCall>> => {
    const script = await readChangedScript({ root, sources, textOf }, path, edit.workflows);
    const calls: BaselineCall[] = [];
    for (const source of sources) {
      const { rows, requests } = await probe(rerunOf({ root }, { source, live: [], script }));
      const served = rows.flatMap(({ recordedIndex = -1 }) => source.baseline.calls[recordedIndex] ?? []);
      calls.push(...served, ...requests);
    }
    return new Map(calls.map((call) => [keyOf(call), call]));
  };

  const before = await asked();
  const moved = movedIn(sources, edit.targets);
  const due = moved.filter(({ call, wanted }) => before.has(keyOf(call)) || !before.has(keyOf(wanted)));
  refuse(
    due.map(({ call }) => call).filter((call) => !before.has(keyOf(call))),
    (steps) => `the report is stale: ${steps} no longer asks what was tested. Record new runs, and run the evals again`,
  );
  const find = callFinder([...files].map(([file, { original }]) => ({ file, text: original })));
  const sites = groupBy(due, ({ call }) => find(call));
  for (const [site, own] of sites) {
    const [{ call, wanted }] = own;
    const changes = OPTIONS.filter((key) => canonicalJson(call.options[key]) !== canonicalJson(wanted.options[key]));
    const code = site?.file && files.get(site.file);
    if (
      code &&
      setOptions(
        code,
        site,
        changes.map((key) => [key, wanted.options[key]]),
      )
    )
      continue;
    const why = site
      ? `its model or options are computed, on line ${site.line} of ${site.file}`
      : `no one agent() call in ${listOf([...files.keys()])} is known to make it`;
    refuse([call], (step) => `${step}: ${why}. Make this swap by hand`);
  }

  const after = await asked();
  const swapped = new Set(moved.flatMap(({ call, wanted }) => [keyOf(call), keyOf(wanted)]));
  const others = [...before].filter(([key]) => !swapped.has(key));
  const names = listOf([...new Set(due.map(({ call }) => call.step))]);
  const recorded = new Map(sources.flatMap(({ baseline }) => baseline.calls).map((call) => [keyOf(call), call]));
  // A replay ends at a step that is new, so the calls after it are only found in the text.
  const unseen = [...recorded].filter(([key]) => !swapped.has(key) && !before.has(key));
  refuse(
    [...others.filter(([key]) => !after.has(key)), ...unseen.filter(([, call]) => sites.has(find(call)))].map(
      ([, call]) => call,
    ),
    (steps) => `an agent() call of ${names} also runs ${steps}, which stays. Give each its own call`,
  );
  refuse(
    moved.flatMap(({ call, wanted }) => (after.has(keyOf(wanted)) ? [] : call)),
    (steps) => `${steps}: its options are computed, or shared with a step that gets others. Make this swap by hand`,
  );
  return { files, changedSteps: [...new Set(others.flatMap(([key, { step }]) => (recorded.has(key) ? [] : step)))] };
}

function movedIn(sources: Source[], targets: Target[]): Moved[] {
  return sources
    .flatMap(({ baseline }) => baseline.calls)
    .flatMap((call) => {
      const target = call.kind === "agent" && targetFor(targets, call);
      if (!target) return [];
      const { settings, ...options } = requestFor(call, target).options;
      // An effort was tested as a setting, which a script can give only as it did before.
      const configOptions = target.configOptions ?? (settings ? call.options.configOptions : options.configOptions);
      return {
        call,
        wanted: {
          prompt: call.prompt,
          options: { ...call.options, model: options.model, mode: options.mode, configOptions },
        },
      };
    });
}

function keyOf(request: Request): string {
  return `${request.options.label} ${requestKey(request)}`;
}

function refuse(calls: BaselineCall[], why: (steps: string) => string): void {
  const steps = [...new Set(calls.map(({ step }) => step))];
  if (steps.length > 0) throw new Error(`Nothing was changed, because ${why(listOf(steps))}.`);
}
