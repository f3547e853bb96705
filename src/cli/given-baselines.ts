import { existsSync } from "node:fs";
import { findBaselines, type NamedBaseline } from "../baseline/find-baselines.js";
import { groupBy } from "../engine/group-by.js";

/** The baselines that a command line names (default: all in `fixtures`), by workflow. */
export async function givenBaselines(operands: string[]): Promise<Map<string, [NamedBaseline, ...NamedBaseline[]]>> {
  if (operands.length === 0 && !existsSync("fixtures")) {
    throw new Error(
      'There is no fixtures folder here. Name some baselines, or make them with "agentprism-evals import".',
    );
  }
  const found = await findBaselines(operands.length > 0 ? operands : ["fixtures"], process.cwd());
  return groupBy(found, ({ baseline }) => baseline.workflow);
}
