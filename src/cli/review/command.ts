import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { count } from "../../report/figures.js";
import { REPORT_FOLDER, readReport } from "../../report/files.js";
import { blind, choiceIn, readDifference, rulingFor } from "../../rulings/differences.js";
import { RULINGS_FOLDER, readRulings, rulingWriter } from "../../rulings/rulings.js";
import { type Command, UsageError } from "../command.js";
import { queueOf } from "./queue.js";
import { serveReview } from "./server.js";

const REPORT = `${REPORT_FOLDER}/report.json`;
const OPENERS: Record<string, string> = { darwin: "open", win32: "explorer" };

/** Shows the last run's differences, and saves rulings on them. */
export const reviewCommand: Command = {
  summary: "Say which of two differing answers is right, blind, in a browser",
  usage: `review   In the project's root, after a run of its evals

  --rule <id>=<a|b|both|neither>
                   Save one ruling, with no browser. It may be repeated, and --json lists the ids`,
  options: { rule: { type: "string", multiple: true } },
  async run(operands, { rule, json: asJson }) {
    if (operands.length > 0) throw new UsageError("review takes no file: it goes by the last run.");
    if (!existsSync(REPORT))
      throw new Error("There is nothing to review, since no run has left a report in this folder. Run the evals.");
    const queue = queueOf(".", await readReport(REPORT));
    const given = Array.isArray(rule) ? rule.map(rulingIn) : [];
    // A damaged file is refused before anything is added to its folder.
    readRulings(RULINGS_FOLDER);
    given.forEach(rulingWriter(RULINGS_FOLDER));

    const waiting = queue.waiting(readRulings(RULINGS_FOLDER));
    const json = { differences: waiting.map(({ difference }) => blind(difference)) };
    const lines = [
      given.length > 0 &&
        `Saved ${count(given.length, "ruling")} in ${RULINGS_FOLDER}. Run the evals again, and commit that folder.`,
      waiting.length > 0
        ? `${count(waiting.length, "difference")} to review.`
        : "There is no difference left to review.",
      queue.missing > 0 &&
        `The report names ${count(queue.missing, "other")} that no run has left here. Run the evals on this machine.`,
    ];
    if (!asJson && given.length === 0 && waiting.length > 0) {
      const address = await serveReview(queue);
      lines.push(`Open ${address}`, "Each ruling is saved at once. Stop with Ctrl+C, and then run the evals again.");
      if (process.stdout.isTTY)
        spawn(OPENERS[process.platform] ?? "xdg-open", [address], { stdio: "ignore", detached: true }).on(
          "error",
          () => {},
        );
    }
    return { text: lines.filter(Boolean).join("\n"), json };
  },
};

function rulingIn(text: string): ReturnType<typeof rulingFor> {
  const [id = "", ...rest] = text.split("=");
  const [difference, choice] = [readDifference(".", id), choiceIn(rest.join("="))];
  if (!choice) throw new UsageError(`--rule ${text}: write <id>=a, b, both or neither. Nothing was saved.`);
  if (!difference)
    throw new Error(`--rule ${text}: there is no such difference. review --json lists them. Nothing was saved.`);
  return rulingFor(difference, choice);
}
