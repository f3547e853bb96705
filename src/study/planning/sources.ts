import { basename, relative, resolve, sep } from "node:path";
import type { Engine } from "../../agentprism/engine.js";
import { findBaselines, withStepsAlike } from "../../agentprism/find-baselines.js";
import { loadBaseline } from "../../agentprism/load-baseline.js";
import type { Baseline } from "../../baseline/baseline.js";
import { redactUnsaved } from "../../baseline/save-baseline.js";
import { type Source, sourceMaker } from "../../baseline/source.js";
import { type SuppliedRequests, withSupplied } from "../../traces/supplied.js";

/** A baseline, or the path of one or of a recording, from the project's root. */
export type BaselineInput = Baseline | string;

/** The baselines of one suite. Each is loaded once, and has a name of its own. */
export interface Sources {
  /** All that some globs match, with their steps named alike, and with the `requests` that traces lost. */
  find(globs: string[], requests?: SuppliedRequests): Promise<Source[]>;
  get(input: BaselineInput): Promise<Source>;
}

/** Paths start at `root`. Recordings are rehearsed on `engine`. */
export function openSources(root: string, engine?: Engine): Sources {
  const makeSource = sourceMaker();
  const sources = new Map<BaselineInput, Source | Promise<Source>>();
  const names = new Set<string>();
  const fromRoot = (path: string): string => relative(root, path).replaceAll(sep, "/");

  async function load(input: BaselineInput, key: string): Promise<Source> {
    const short = basename(key, ".json");
    const name = names.has(short) && typeof input === "string" ? input : short;
    names.add(name);
    const baseline =
      typeof input === "string" ? await loadBaseline(key, { engine, project: root }) : redactUnsaved(input);
    return makeSource({
      name,
      file: typeof input === "string" ? fromRoot(key) : undefined,
      baseline: asWritten(baseline),
    });
  }

  return {
    async find(globs, requests) {
      const named = withStepsAlike(await findBaselines(globs, root, { engine }));
      const whole = withSupplied(
        named.map(({ baseline }) => baseline),
        requests,
      );
      const found = named.map(({ name, file, baseline }, at) =>
        makeSource({ name, file: fromRoot(file), baseline: asWritten(whole[at] ?? baseline) }),
      );
      for (const source of found) sources.set(source.baseline, source);
      return found;
    },
    async get(input) {
      const key = typeof input === "string" ? resolve(root, input) : `${input.workflow} ${input.id}`;
      const source = (typeof input !== "string" && sources.get(input)) || (sources.get(key) ?? load(input, key));
      sources.set(key, source);
      return source;
    },
  };
}

/** An app sends its requests as it wrote them, whichever model it is moved to, so a trace's are tried that way too. */
function asWritten(baseline: Baseline): Baseline {
  if (baseline.script !== undefined || baseline.app) return baseline;
  const calls = baseline.calls.map((call) => ({
    ...call,
    options: { ...call.options, writtenFor: call.options.model },
  }));
  return { ...baseline, calls };
}
