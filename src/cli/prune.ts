import { existsSync, statSync } from "node:fs";
import { dirname, join, normalize, relative } from "node:path";
import { glob } from "tinyglobby";
import { groupBy } from "../data/group-by.js";
import type { StoredAnswer } from "../model/answers/answer-file.js";
import { LAST_RUN_FILE, type LastRun, readLastRun } from "../model/answers/last-run.js";
import { removeUnused, unusedAnswers } from "../model/answers/unused-answers.js";
import { count, whole } from "../report/figures.js";
import { REPORT_FOLDER } from "../report/files.js";
import { plainLine } from "../report/plain-text.js";
import { RULINGS_FOLDER, readRulings, removeRulings } from "../rulings/rulings.js";
import { EVAL_GLOB } from "../vitest/eval-files.js";
import { type Command, UsageError } from "./command.js";

const RUN_ALL = "Run all the evals, with no filter, and then prune.";
const PARTIAL: Record<NonNullable<LastRun["partial"]>, string> = {
  unfinished: `The last run was interrupted, or is still going. ${RUN_ALL}`,
  shard: `The last run was one shard. ${RUN_ALL}`,
  "dry-run": `The last run, or one of its suites, was a dry run. ${RUN_ALL}`,
  skipped: `The last run skipped some tests. ${RUN_ALL}`,
  failed:
    "The last run had errors or calls with no answer, and may not have reached all that is stored. Run again in the mode auto, and then prune.",
  "could-not-buy":
    "The last run stopped at answers that it could not buy, and may not have reached all that are stored. " +
    "Run in the mode auto with every key set, and then prune. If the recorded model is out of reach, set control: false.",
};
const MOST_LINES = 30;

/** Lists, and removes if told to, the stored answers that the last run did not use, and the rulings that it could not. */
export const pruneCommand: Command = {
  summary: "List the stored answers and rulings that the last whole run did not use",
  usage: `prune   In the project's root, after a run of all its evals

  --remove         Remove them. An answer must be bought again if it is needed after all`,
  options: { remove: { type: "boolean" } },
  async run(operands, { remove = false }) {
    if (operands.length > 0) throw new UsageError("prune takes no folder: it goes by those that the last run used.");
    const run = await wholeRun();
    const ruled = run.folders.find(({ folder }) => folder === normalize(RULINGS_FOLDER));
    const known = new Set(ruled?.used);
    const rulings = readRulings(RULINGS_FOLDER).filter(({ request, at }) => !known.has(request) && at < run.startedAt);
    const folders = run.folders.filter((one) => one !== ruled);
    const files = unusedAnswers(".", { ...run, folders });
    if (remove) for (const file of files) removeUnused(file);
    if (remove) removeRulings(RULINGS_FOLDER, rulings);

    const unused = files.flatMap(({ file, unused }) =>
      unused.map(({ start, end, ...answer }) => ({ file: relative(".", file), ...answer, bytes: end - start })),
    );
    const text = [
      ...(folders.length === 0
        ? ["The last run used no stored answers in this project."]
        : answerLines(unused, remove)),
      ...[...groupBy(rulings, ({ step }) => step)].map(([step, { length }]) =>
        plainLine(
          `${remove ? "Removed" : "Unused:"} ${count(length, "ruling")} on ${step}, for requests that no baseline has any more.`,
        ),
      ),
      ...(remove || unused.length + rulings.length === 0
        ? []
        : ["Nothing was removed. To remove them: agentprism-evals prune --remove"]),
    ];
    return { text: text.join("\n"), json: { removed: remove, unused, ...(rulings.length > 0 && { rulings }) } };
  },
};

function answerLines(
  unused: (Pick<StoredAnswer, "role" | "model" | "label"> & { file: string; bytes: number })[],
  remove: unknown,
): string[] {
  if (unused.length === 0) return ["The last run used every stored answer."];
  const kinds = groupBy(unused, ({ file, role, model = "the default model", label = "an unlabelled call" }) =>
    plainLine(`in ${dirname(file)}: ${label} on ${model}, as ${role}`),
  );
  const lines = [...kinds]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, { length }]) => `  ${count(length, "answer")} ${kind}`);
  const kibibytes = Math.ceil(unused.reduce((sum, { bytes }) => sum + bytes, 0) / 1024);
  const total = `${count(unused.length, "stored answer")} (${whole(kibibytes)} KiB)`;
  return [
    remove ? `Removed ${total} that the last run did not use:` : `The last run did not use ${total}:`,
    ...lines.slice(0, MOST_LINES),
    ...(lines.length > MOST_LINES ? ["  and more (--json lists all)"] : []),
  ];
}

/** The last run, if it was a whole one of the eval files as they are now. */
async function wholeRun(): Promise<LastRun> {
  const refusal = (why: string): Error => new Error(`Nothing can be pruned. ${why}`);
  const file = join(REPORT_FOLDER, LAST_RUN_FILE);
  if (!existsSync(file)) throw refusal(`No run has left its record in this folder. ${RUN_ALL}`);
  const run = await readLastRun(file);
  if (run.partial) throw refusal(PARTIAL[run.partial]);
  for (const path of (await glob(EVAL_GLOB, { ignore: "**/node_modules" })).sort()) {
    if (!run.evalFiles.includes(path)) throw refusal(`The last run left out ${path}. ${RUN_ALL}`);
    if (statSync(path).mtime > new Date(run.startedAt))
      throw refusal(`${path} has changed since the last run started. ${RUN_ALL}`);
  }
  return run;
}
