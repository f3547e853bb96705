import * as z from "zod";
import { preciseCode } from "../agentprism/sdk/backends.js";
import type { Baseline } from "../baseline/baseline.js";
import { isAnswerFault } from "../data/errors.js";
import { toPortable } from "../data/folder.js";
import { isRecord, type Json } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { checkShape, usageShape } from "../data/shape.js";
import type { Usage } from "../model/runner.js";
import { type Failure, failureOf } from "./failure.js";
import type { ReplayCall, ReplayReport, ReplayTarget } from "./replay-report.js";

const index = z.number().int().nonnegative();
const text = z.string().optional();

const reportShape = z.object({
  baselineRunId: z.string(),
  isolationRunId: z.string(),
  targets: z.array(z.object({ recordedIndex: index, model: text })),
  calls: z.array(
    z.object({
      liveIndex: index,
      recordedIndex: index,
      kind: z.enum(["agent", "checkpoint"]),
      mode: z.enum(["served", "live-target"]),
      hashMatched: z.boolean(),
      label: text,
      overrideModel: text,
      liveUsage: usageShape.optional(),
      modelFallbacks: z.array(z.string()).optional(),
      error: text,
      errorCode: text,
    }),
  ),
  divergence: z.object({ kind: z.string(), detail: text }).optional(),
});

/** One target of a report. An answer is scored against `baseline.calls[recordedIndex].result`. */
export type ReportedTarget = ({ outcome: "answered"; answer: Json } | Failure) & {
  recordedIndex: number;
  /** The spec that was asked to answer; absent if the report does not say. */
  model?: string;
  usage?: Usage;
  /** Absent if the run never reached the target. */
  row?: ReplayCall;
};

/**
 * Reads what AgentPrism's isolation gave: a `ReplayReport`, the result that holds one, or the artifact that it saved,
 * as a value or a file. With `baseline`, a report on any other run is refused.
 */
export async function readReplayReport(
  source: string | object,
  { baseline }: { baseline?: Baseline } = {},
): Promise<{ report: ReplayReport; targets: ReportedTarget[] }> {
  const where = typeof source === "string" ? source : "readReplayReport";
  const value = typeof source === "string" ? await readJsonFile(source) : source;
  const holder = isRecord(value) ? value : {};
  const found = holder.replayReport ?? holder.report ?? holder;
  if (!isRecord(found) || !("baselineRunId" in found)) {
    throw new Error(
      `${where}: this holds no ReplayReport. Give the result of runIsolation, or the file that it saved.`,
    );
  }
  const damaged = (cause: string): Error =>
    new Error(`${where}: the ReplayReport is damaged: ${cause}. Run the isolation again.`);
  const checked = checkShape(reportShape, found, damaged) as ReplayReport;
  const report = typeof holder.effectiveCwd === "string" ? toPortable(checked, holder.effectiveCwd) : checked;
  if (baseline && baseline.id !== report.baselineRunId) {
    throw new Error(
      `${where}: the report is on run ${report.baselineRunId}, not ${baseline.id}. Score it against that run's baseline.`,
    );
  }
  const rows = new Map(
    report.calls.filter(({ mode }) => mode === "live-target").map((row) => [row.recordedIndex, row]),
  );
  return { report, targets: report.targets.map((target) => targetOf(target, rows.get(target.recordedIndex), report)) };
}

function targetOf(target: ReplayTarget, row: ReplayCall | undefined, report: ReplayReport): ReportedTarget {
  const facts = {
    recordedIndex: target.recordedIndex,
    model: row?.overrideModel ?? target.model,
    usage: row?.liveUsage,
  };
  return { ...outcomeOf(row, report), ...facts, row };
}

function outcomeOf(
  row: ReplayCall | undefined,
  { divergence }: ReplayReport,
): { outcome: "answered"; answer: Json } | Failure {
  const fellBack = failureOf({ modelFallback: row?.modelFallbacks?.join(", ") || undefined });
  if (fellBack) return fellBack;
  // A divergence after the target takes nothing from its answer.
  if (row?.liveResult !== undefined) return { outcome: "answered", answer: row.liveResult };
  if (row?.errorCode) {
    const message = row.error ?? row.errorCode;
    const code = preciseCode(row.errorCode, message);
    return { outcome: isAnswerFault(code) ? "fault" : "error", code, message };
  }
  const cause = divergence ? `diverged (${divergence.kind})` : "ended";
  const message = `The run ${cause} before this target answered. Isolate it on its own.`;
  return { outcome: "error", code: "REPLAY_DIVERGENCE", message };
}
