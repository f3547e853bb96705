import type { Baseline } from "../baseline/baseline.js";
import { groupBy } from "../data/group-by.js";
import { sha256 } from "../data/json.js";
import { redactor } from "../secrets/secrets.js";
import { openScratch } from "../workspace/scratch.js";
import { readTrace } from "./read-trace.js";
import { Spool } from "./spool.js";
import { type Lone, reuniteTwins } from "./stray-twins.js";
import { Survey } from "./survey.js";
import { toBaseline } from "./to-baseline.js";

/** Which traces of each workflow to take: the latest so many, and of those a sample that is the same every time. */
export interface Limits {
  latest?: number;
  sample?: number;
}

/** What some files held, beyond the baselines made from them. */
export interface TraceSummary {
  /** Traces with a successful model call, whether or not they were taken. */
  traces: number;
  failedCalls: number;
  /** Files that hold no span and no log record. */
  skipped: string[];
  /** Recorded settings that a baseline has no place for. */
  otherSettings: string[];
  /** Steps that were imported without tools from a dialect that would not have recorded any. */
  maybeTools: string[];
}

type ListedTrace = { id: string; workflow: string; start: number; calls: number };

/** Makes a baseline of each trace in some files, and gives them to `take` a few at a time. */
export async function traceBaselines(
  files: string[],
  limits: Limits,
  take: (baselines: Baseline[]) => Promise<void>,
): Promise<TraceSummary> {
  const space = openScratch();
  const folder = space.path();
  await space.make(folder);
  try {
    const spool = new Spool(folder);
    const skipped: string[] = [];
    for (const file of files) if (!(await spool.add(file))) skipped.push(file);

    const redact = redactor();
    const survey = new Survey();
    const lone: Lone[] = [];
    const sources = new Set<string>();
    const listed: ListedTrace[] = [];
    let failedCalls = 0;
    for await (const traces of spool.traces()) {
      for (const read of traces.map((trace) => readTrace(trace, redact))) {
        survey.add(read);
        failedCalls += read.failed;
        for (const one of read.lone) lone.push(one);
        for (const { source } of read.calls) sources.add(source);
        if (read.calls[0])
          listed.push({ id: read.id, workflow: read.workflow, start: read.calls[0].start, calls: read.calls.length });
      }
    }

    const copied = lone.length > 0 && sources.size > 1 ? await reuniteTwins(lone, spool) : [];
    const strays = groupBy(copied, ({ trace }) => trace);
    const distinct = listed.filter(({ id, calls }) => calls > (strays.get(id)?.length ?? 0));

    const [otherSettings, maybeTools] = [new Set<string>(), new Set<string>()];
    for await (const traces of spool.traces(chosen(distinct, limits))) {
      const baselines = traces.map((trace) => {
        for (const { span } of strays.get(trace.id) ?? []) trace.spans.delete(span);
        const read = readTrace(trace, redact);
        const baseline = toBaseline(read, survey);
        for (const { index, step, options, unsent = [], lacks, untestable } of baseline.calls) {
          const traced = read.calls[index]?.traced;
          for (const setting of unsent) otherSettings.add(setting);
          const isCase = lacks ? !lacks.includes("tools") : !untestable;
          if (isCase && !options.tools && traced?.unrecorded.includes("tools")) maybeTools.add(step);
        }
        return baseline;
      });
      await take(baselines);
    }
    return {
      traces: distinct.length,
      failedCalls,
      skipped,
      otherSettings: [...otherSettings],
      maybeTools: [...maybeTools],
    };
  } finally {
    space.close();
  }
}

function chosen(listed: ListedTrace[], { latest, sample }: Limits): Set<string> {
  const ids = [...groupBy(listed, ({ workflow }) => workflow).values()].flatMap((own) =>
    own
      .sort((a, b) => b.start - a.start || (a.id < b.id ? -1 : 1))
      .slice(0, latest)
      .map(({ id }) => ({ id, lot: sha256(`sample ${id}`) }))
      .sort((a, b) => (a.lot < b.lot ? -1 : 1))
      .slice(0, sample),
  );
  return new Set(ids.map(({ id }) => id));
}
