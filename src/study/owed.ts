import type { BaselineCall } from "../baseline/baseline.js";
import type { Role } from "../model/receipt.js";
import { profileOf } from "../model/runner.js";
import { NOT_BOUGHT } from "../model/stored-answers.js";
import { requestFor } from "../replay/candidate.js";
import { missingTools } from "../replay/failure.js";
import { targetFor } from "../replay/targets.js";
import { type Attempt, liveCalls } from "./attempt.js";
import type { Lab } from "./lab.js";
import { expectedCost } from "./pricing.js";

/** A call that may have to be bought. */
export interface Owed {
  role: Role;
  cost: number | null;
  /** Why it would fail. */
  problem?: string;
}

const UNRUNNABLE = ["REPLAY_TARGET_INVALID", "RECORDING_UNUSABLE"];

/** What a quoted attempt may yet buy: the calls at which it stopped, and every recorded call that it did not reach. */
export async function owedBy(lab: Lab, attempt: Attempt): Promise<Owed[]> {
  const { assignment, failure, calls, report } = attempt;
  const {
    role,
    source: { baseline },
  } = assignment;
  if (failure && UNRUNNABLE.includes(failure.code)) return [{ role, cost: 0, problem: failure.message }];
  if (failure?.code !== NOT_BOUGHT) return [];

  const isolated = "call" in assignment ? assignment.call : undefined;
  const owe = async (
    { prompt, options: { model } }: Pick<BaselineCall, "prompt" | "options">,
    like?: BaselineCall,
  ): Promise<Owed> => {
    const { problem, tools } = profileOf(lab.runner, model);
    const source = { baseline, call: isolated };
    const obstacle =
      problem?.message ??
      (tools ? await lab.workspaces.problem(source) : missingTools(like ? [like] : [], lab.runner, model));
    return { role, cost: expectedCost(lab, model, prompt, like), problem: obstacle };
  };
  const unreached = (report.unvisitedRecordedIndexes ?? []).flatMap((index) => baseline.calls[index] ?? []);
  const owed: Promise<Owed>[] = [];
  for (const call of liveCalls(attempt)) {
    // A changed request takes the place of the recorded call of its label.
    const replaced = report.calls[calls.indexOf(call)]?.hashMatched
      ? -1
      : unreached.findIndex(({ label }) => label === call.label);
    if (replaced >= 0) unreached.splice(replaced, 1);
    if (call.outcome === "error")
      owed.push(owe(call, isolated ?? baseline.calls.find(({ label }) => label === call.label)));
  }
  for (const call of unreached.filter(({ kind }) => kind === "agent")) {
    owed.push(
      owe(requestFor(call, targetFor("live" in assignment ? assignment.live : [], call) ?? {}, lab.models), call),
    );
  }
  return Promise.all(owed);
}
