import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import { TOOLS_RUN } from "../apps/app.js";
import { saveBaseline } from "../baseline/save-baseline.js";
import { errorCode, errorMessage } from "../data/errors.js";
import { canonicalJson, sha256 } from "../data/json.js";
import { parseJson, readTextFile } from "../data/json-file.js";
import { openAnswers } from "../model/answers/answer-store.js";
import { createBudget, DEFAULT_BUDGET } from "../model/money/budget.js";
import { priceList } from "../model/money/prices.js";
import { defaultRunner } from "../model/router.js";
import { count, usd } from "../report/figures.js";
import { plainText } from "../report/plain-text.js";
import { RECORDING_MS, recordRun } from "../study/record-app.js";
import { type Command, UsageError } from "./command.js";
import { fileName } from "./file-name.js";

/** The answers of runs that have not ended in a baseline yet. */
const UNFINISHED = ".agentprism-evals/recording";
/** These would only repeat on the next input. */
const FINAL = /^(BUDGET_EXCEEDED|AUTH_REQUIRED|PROVIDER_USAGE_LIMIT|ANSWERS_UNWRITABLE|APP_NOT_FOUND)$/;

/** Records an app on each line of a file. */
export const recordCommand: Command = {
  summary: "Run your own app on some inputs, and save each run as a baseline",
  usage: `record --inputs <file> [options] -- <command>...
  --inputs         A file with the JSON arguments of one run on each line
  --workflow       The app's name. Default: that of this folder
  --out            Default: fixtures/<workflow>
  --budget         The most to spend, in USD. Default ${DEFAULT_BUDGET.usd}
  --concurrency    How many runs at once. Default 1
  --timeout        Of one run, in seconds. Default ${RECORDING_MS / 1000}`,
  options: Object.fromEntries(
    ["inputs", "workflow", "out", "budget", "concurrency", "timeout"].map((name) => [name, { type: "string" }]),
  ),
  async run(command, flags) {
    if (!flags.inputs || command.length === 0)
      throw new UsageError("Name the inputs and the app, as in: record --inputs inputs.jsonl -- node app.js");
    const number = (name: string, usual: number): number => {
      const value = Number(flags[name] ?? usual);
      if (value > 0 && value < 1e6) return value;
      throw new UsageError(`--${name} is "${flags[name]}". Give a number above 0.`);
    };
    const workflow = String(flags.workflow ?? basename(process.cwd()));
    const folder = String(flags.out ?? join("fixtures", fileName(workflow)));
    const setting = { app: { command }, cwd: process.cwd(), timeoutMs: number("timeout", RECORDING_MS / 1000) * 1000 };
    const budget = createBudget({ usd: number("budget", DEFAULT_BUDGET.usd) });
    const buying = { runner: defaultRunner(), prices: priceList(), budget };
    const limit = pLimit(Math.ceil(number("concurrency", 1)));
    const inputs = await readInputs(String(flags.inputs), folder);
    const open = inputs.filter(({ file }) => !existsSync(file));
    const written: string[] = [];
    const failed: { line: number; error: string }[] = [];
    const spent = (): string => {
      const { usd: known, calls } = budget.account.totals().spent;
      const unpriced = `${count(calls, "call")} of unknown price`;
      return calls === 0 ? usd(known) : known === 0 ? unpriced : `${usd(known)} and ${unpriced}`;
    };
    let isStopped = false;

    console.error(TOOLS_RUN);
    await mkdir(UNFINISHED, { recursive: true });
    await writeFile(join(UNFINISHED, ".gitignore"), "*\n");
    await limit.map(open, async ({ line, args, file }) => {
      if (isStopped) return;
      const answers = join(UNFINISHED, sha256(file).slice(0, 16));
      let said = `wrote ${file}`;
      try {
        const store = openAnswers(answers, { mode: "auto" });
        await saveBaseline(file, await recordRun({ ...buying, store }, setting, { workflow, args }));
        await rm(answers, { recursive: true, force: true });
        written.push(file);
      } catch (thrown) {
        const error = errorMessage(thrown).replace("`budget.usd`", "--budget");
        failed.push({ line, error });
        said = `line ${line}: ${error}`;
        // An app that has never reached the proxy may be spending with a key of its own.
        const isUnseen = errorCode(thrown) === "APP_NOT_REDIRECTED" && written.length + inputs.length === open.length;
        isStopped ||= isUnseen || FINAL.test(errorCode(thrown) ?? "");
      }
      console.error(plainText(`[${written.length + failed.length}/${open.length}, ${spent()}] ${said}`));
    });

    const [kept, left] = [inputs.length - open.length, open.length - written.length];
    const next =
      left > 0
        ? `Not recorded: ${left}. Run the same command to go on: no answer is bought twice.`
        : `To write its suite, run: npx agentprism-evals init ${folder}`;
    const before = kept > 0 ? `, beside ${kept} recorded before` : "";
    return {
      text: plainText(
        `Recorded ${written.length} of ${inputs.length} inputs in ${folder}${before}, for ${spent()}.\n${next}`,
      ),
      json: { workflow, written, kept, failed, left, spent: budget.account.totals().spent },
      exitCode: left > 0 ? 1 : 0,
    };
  },
};

/** A baseline is named after its arguments, so that lines can be added and moved. Equal lines are separate runs. */
async function readInputs(path: string, folder: string): Promise<{ line: number; args: unknown; file: string }[]> {
  const copies = new Map<string, number>();
  const inputs = (await readTextFile(path)).split("\n").flatMap((text, at) => {
    if (!text.trim()) return [];
    const args = parseJson(text, `${path}:${at + 1}`);
    const name = sha256(canonicalJson(args)).slice(0, 12);
    const copy = (copies.get(name) ?? 0) + 1;
    copies.set(name, copy);
    return { line: at + 1, args, file: join(folder, `${name}${copy > 1 ? `-${copy}` : ""}.json`) };
  });
  if (inputs.length === 0) throw new Error(`${path}: there is no input. Write one JSON value on each line.`);
  return inputs;
}
