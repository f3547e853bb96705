import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { createPatch } from "diff";
import writeFileAtomic from "write-file-atomic";
import { parseScript } from "../baseline/script.js";
import { own } from "../data/json.js";
import { readTextFile } from "../data/json-file.js";
import { REPORT_FOLDER, readReport } from "../report/files.js";
import { plainText } from "../report/plain-text.js";
import type { Plan, SuiteReport } from "../report/report.js";
import { listOf, swapList } from "../report/wording.js";
import { type Command, UsageError } from "./command.js";
import { swapScript } from "./swap-script.js";
import { writePolicies } from "./write-policies.js";

const NAME_ONE = "Name one script: agentprism-evals apply <script>";

/** Makes the swaps that a saved report advises. */
export const applyCommand: Command = {
  summary: "Make the swaps that the saved report advises in a script",
  usage: `apply [<script>]

  Without a script, it only writes the policies of cascades, as for a suite of traces.

  --diff           Print the change, and write nothing
  --report <file>  Default: ${REPORT_FOLDER}/report.json
  --suite <name>   Whose advice, if several suites have some for this workflow
  --unproven       Also follow advice that does not say "Move"`,
  options: {
    diff: { type: "boolean" },
    report: { type: "string" },
    suite: { type: "string" },
    unproven: { type: "boolean" },
  },
  async run([path, ...more], { diff, report: saved = `${REPORT_FOLDER}/report.json`, suite: name, unproven }) {
    if (more.length > 0 || (path === undefined && !existsSync(`${saved}`))) throw new UsageError(NAME_ONE);
    const report = await readReport(`${saved}`);
    if (!report.complete || existsSync(join(dirname(`${saved}`), "unfinished.json")))
      throw new Error(`${saved}: the last run did not finish, so its advice is open. Run the evals again.`);
    const suites = report.suites.filter((suite) => name === undefined || suite.name === name);
    if (path === undefined) return policiesAlone(suites, unproven === true, diff === true);
    const workflow = parseScript(await readTextFile(path)).meta.name;
    const { swaps, edit } = planFor(workflow, suites, unproven === true);
    const prompted = swaps.filter(({ instructions }) => instructions).map(({ step }) => step);
    if (prompted.length > 0)
      throw new Error(
        `Nothing was changed: the advice for ${listOf(prompted)} holds only with added instructions. Make that change by hand.`,
      );
    const { files, changedSteps } = await swapScript(process.cwd(), path, edit.runs[workflow] ?? [], edit);

    const changed = [...files].filter(([, code]) => code.hasChanged());
    if (!diff) for (const [file, code] of changed) await writeFileAtomic(file, `${code}`);
    const patch = changed.map(([file, code]) => createPatch(file, code.original, `${code}`)).join("");
    const written = diff ? [] : changed.map(([file]) => file);
    const policies = await writePolicies(swaps, { script: path, isDry: diff === true });
    const moves = swapList(
      swaps.filter(({ policy }) => !policy).map(({ step, model }) => [step, model]),
      "on",
    );
    const done =
      changed.length === 0 ? `${path} already has ${moves}.` : diff ? patch : `Put ${moves}, in ${listOf(written)}.`;
    const lines = [
      ...(moves ? [done] : []),
      ...policies.lines,
      ...(changedSteps.length > 0 ? [`The report is from before ${listOf(changedSteps)} changed.`] : []),
    ];
    return {
      text: diff ? lines.join("\n") : plainText(lines.join("\n")),
      json: { swaps, written: [...written, ...policies.files], diff: patch, changedSteps },
    };
  },
};

async function policiesAlone(suites: SuiteReport[], unproven: boolean, isDry: boolean): ReturnType<Command["run"]> {
  const [only, ...others] = suites.filter(
    ({ advice, plan }) =>
      plan?.swaps.some(({ policy }) => policy) && (unproven || /^(Move|Comparable step by step)/.test(advice)),
  );
  if (!only?.plan) throw new UsageError(NAME_ONE);
  if (others.length > 0)
    throw new UsageError(`Choose whose advice with --suite: ${listOf([only, ...others].map(({ name }) => name))}.`);
  const isScripted = Object.keys(only.plan.edit?.runs ?? {}).length > 0;
  const { files, lines } = await writePolicies(only.plan.swaps, { isScripted, isDry });
  return { text: plainText(lines.join("\n")), json: { swaps: only.plan.swaps, written: files } };
}

function planFor(workflow: string, suites: SuiteReport[], unproven: boolean): Required<Plan> {
  const plans = suites.flatMap(({ name, advice, plan }) =>
    plan?.edit && own(plan.edit.runs, workflow) ? { ...plan, edit: plan.edit, name, advice } : [],
  );
  const [only, ...others] = plans.filter(({ advice }) => unproven || advice.startsWith("Move"));
  if (only && others.length === 0) return only;
  if (only)
    throw new UsageError(`Choose whose advice with --suite: ${listOf([only, ...others].map(({ name }) => name))}.`);
  const said = suites.map(({ name, advice, plan }) => {
    const workflows = Object.keys(plan?.edit?.runs ?? {});
    if (!plan || workflows.includes(workflow)) return `\n  ${name}: ${advice || "it is a dry run."}`;
    if (workflows.length > 0)
      return `\n  ${name}: it is of the workflow ${listOf(workflows.map((one) => `"${one}"`))}.`;
    return `\n  ${name}: ${plan.edit ? "it has no run that can be replayed." : "an earlier version saved it. Run the evals again."}`;
  });
  const hint = plans.length > 0 ? "\nTo make its swaps all the same, add --unproven." : "";
  throw new Error(`Nothing was changed: no suite says "Move" of the workflow "${workflow}".${said.join("")}${hint}`);
}
