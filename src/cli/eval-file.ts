import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import type { NamedBaseline } from "../agentprism/find-baselines.js";
import { TOOLS_RUN } from "../apps/app.js";
import type { BaselineCall } from "../baseline/baseline.js";
import { groupBy } from "../data/group-by.js";
import { isRecord } from "../data/json.js";
import { readJsonFile } from "../data/json-file.js";
import { isApiModel, isCodingAgent } from "../model/spec.js";
import { usd } from "../report/figures.js";
import { plainLine } from "../report/plain-text.js";
import { hasFreeText } from "../scoring/fields/has-free-text.js";
import { modelOf } from "../study/money/pricing.js";
import { toolCallsIn } from "../traces/lacks.js";
import { missingKey, suggestedModels } from "./suggested-models.js";
import { verdictCost } from "./verdict-cost.js";

/** Some lines of a suite's options, with what they import and what the user should be told of them. */
interface OptionLines {
  imports?: string[];
  lines: string[];
  /** The steps that cannot be tested until the user fills these lines in. */
  waiting?: string[];
  notes: string[];
}

const SMALLEST_BUDGET = 5;
/** A call starts only if the budget has room for its longest answer. */
const HEADROOM = 1;
const NOTHING: OptionLines = { lines: [], notes: [] };

/** The text of a first eval file for a workflow, its budget in USD, and what to tell the user about it. */
export async function evalFile(
  workflow: string,
  named: NamedBaseline[],
  root: string,
): Promise<{ text: string; budget: number; notes: string[] }> {
  const calls = named.flatMap(({ baseline }) => baseline.calls).filter(({ kind }) => kind === "agent");
  const traced = named.flatMap(({ baseline }) => (baseline.script === undefined ? baseline.calls : []));
  const agents =
    traced.length === 0 && calls.some((call) => call.backend !== undefined || isCodingAgent(modelOf(call)));
  const isJudged = ({ result, options }: BaselineCall): boolean => hasFreeText(result, { schema: options.schema });
  const judged = calls.some(isJudged) || named.some(({ baseline }) => hasFreeText(baseline.result));
  // What a call lacks, the user is about to fill in.
  const testable = calls.filter(({ untestable, lacks }) => !untestable || lacks);
  const { candidates, judges: offered, cheaper } = suggestedModels(calls, agents);
  const judges = judged ? offered : [];
  const cost = verdictCost(testable, candidates, (call) => (isJudged(call) ? offered[0] : undefined));
  const budget = Math.max(SMALLEST_BUDGET, Math.ceil(cost) + HEADROOM);
  const globs = await globsFor(
    named.map(({ file }) => relative(root, file)),
    root,
  );
  const sections = [
    judged ? judging(judges, calls.filter(isJudged)) : NOTHING,
    appOf(named),
    await writing(calls, root),
    lacking(traced),
    unreachable(traced),
  ];
  const waiting = sections.flatMap((section) => section.waiting ?? []);
  const ready = [...new Set(calls.map(({ step }) => step))].filter((step) => !waiting.includes(step));
  const text = [
    ...sections.flatMap(({ imports = [] }) => imports),
    ...(agents ? ['import * as sdk from "@automatalabs/workflows";'] : []),
    `import { ${agents ? "agentprism, " : ""}describeSubstitution } from "agentprism-evals";`,
    "",
    `await describeSubstitution(${quoted(workflow)}, {`,
    `  baselines: ${oneOrList(globs)},`,
    ...(agents ? ["  engine: agentprism(sdk),"] : []),
    `  candidates: [${candidates.map(quoted).join(", ")}],`,
    "  cascades: true,",
    `  budget: { usd: ${budget} },`,
    ...sections.flatMap(({ lines }) => lines.map((line) => `  ${line}`)),
    ...(waiting.length > 0 && ready.length > 0
      ? [`  steps: [${ready.map(quoted).join(", ")}], // Remove this line once the above is filled in.`]
      : []),
    "});\n",
  ].join("\n");
  const money =
    testable.length === 0
      ? "None of its calls can be tested. To see why, run npx agentprism-evals steps."
      : `Its budget is ${usd(budget)} a run. Its verdicts should cost less than ${usd(cost)}, and a dry run says more.`;
  const tried = cheaper
    ? `It tries ${candidates.join(", ")}.`
    : "No suggested model with a key is cheaper than the recorded one. Put in a candidate of your own.";
  const keys = [...new Set([...candidates, ...judges, ...calls.map(modelOf)])].flatMap((one) => missingKey(one) ?? []);
  return { text, budget, notes: [money, tried, ...new Set(keys), ...sections.flatMap(({ notes }) => notes)] };
}

/** A judge with no key would have the whole suite refused, and without one the typed steps still get their verdicts. */
function judging(judges: string[], judged: BaselineCall[]): OptionLines {
  if (judges.length > 0) return { lines: [`judge: ${oneOrList(judges)},`], notes: [] };
  return {
    lines: ["// Free text needs a judge from another maker than the candidates':", '// judge: "provider/model",'],
    waiting: judged.map(({ step }) => step),
    notes: ["Only one maker has a key. To have free text compared, set another's and fill in its judge."],
  };
}

/** A baseline knows the command of its app. Only the user knows where a function is. */
function appOf(named: NamedBaseline[]): OptionLines {
  const [app] = named
    .toSorted((a, b) => (b.baseline.recordedAt ?? "").localeCompare(a.baseline.recordedAt ?? ""))
    .flatMap(({ baseline }) => baseline.app ?? []);
  if (!app) return NOTHING;
  const guard = "Without its candidates and cascades, the suite guards the app's prompts.";
  if (app.command)
    return { lines: [`// ${TOOLS_RUN}`, `app: { command: [${app.command.map(quoted).join(", ")}] },`], notes: [guard] };
  return {
    lines: [`// ${TOOLS_RUN}`, "// app: (args, { env, fetch }) => …,"],
    notes: ["Fill in its app, to have the whole of it checked.", guard],
  };
}

/** A step that writes files is scored by a `check`. Only a project that npm can install and test has an evident one. */
async function writing(calls: BaselineCall[], root: string): Promise<OptionLines> {
  const writers = new Set(calls.filter((call) => call.wrote || call.wroteInWorktree).map(({ step }) => step));
  if (writers.size === 0) return NOTHING;
  const names = [...writers].join(", ");
  const check = [
    'workspace: { setup: (cwd) => execSync("npm ci", { cwd }) },',
    'check: ({ path }) => spawnSync("npm test", { cwd: path, shell: true }).status === 0,',
  ];
  const imported = 'import { execSync, spawnSync } from "node:child_process";';
  const manifest = existsSync(join(root, "package-lock.json")) && (await readJsonFile(join(root, "package.json")));
  if (isRecord(manifest) && isRecord(manifest.scripts) && manifest.scripts.test)
    return { imports: [imported], lines: check, notes: [`Its check runs npm test on the files written by ${names}.`] };
  return {
    imports: [`// ${imported}`],
    lines: [
      "// A step that writes files needs a check, which says whether the files are right:",
      ...check.map((line) => `// ${line}`),
    ],
    waiting: [...writers],
    notes: [`To test the steps that write files (${names}), give it a check. It has an example.`],
  };
}

/** A form to fill in for the steps whose traces lost their tools or schema. */
function lacking(traced: BaselineCall[]): OptionLines {
  const steps = [
    ...groupBy(
      traced.filter(({ lacks }) => lacks),
      ({ step }) => step,
    ),
  ];
  if (steps.length === 0) return NOTHING;
  const entries = steps.flatMap(([step, own]) => {
    const lacks = new Set(own.flatMap((call) => call.lacks ?? []));
    const tools = new Set(own.flatMap(({ result }) => toolCallsIn(result)).map(({ name }) => name));
    const definitions = [...(tools.size > 0 ? tools : ["…"])].map(
      (name) => `      { name: ${quoted(name)}, description: "…", parameters: z.object({ … }) },`,
    );
    return [
      `  ${quoted(step)}: {`,
      ...(lacks.has("tools") ? ["    tools: [", ...definitions, "    ],"] : []),
      ...(lacks.has("schema") ? ["    schema: z.object({ … }),"] : []),
      "  },",
    ];
  });
  const form = [
    "The traces do not hold these parts of the requests. Give what the app sends, in zod or JSON Schema,",
    "with every tool, called or not. Until then these calls are untestable.",
    "requests: {",
    ...entries,
    "},",
  ];
  return {
    lines: form.map((line) => `// ${line}`),
    notes: [
      `Fill in its requests to test ${steps.map(([step]) => step).join(", ")}: the traces lost their tools or schema.`,
    ],
  };
}

/** The recorded model is the control, and the default runner serves only some providers. */
function unreachable(traced: BaselineCall[]): OptionLines {
  const models = [...new Set(traced.flatMap(({ options }) => options.model ?? []))].filter(
    (model) => !isApiModel(model),
  );
  if (models.length === 0) return NOTHING;
  return {
    lines: [
      "// The recorded model answers too, as the control. Say how to reach it, or give a runner that serves it:",
      `// models: { ${models.map((model) => `${quoted(model)}: "openai/…"`).join(", ")} },`,
    ],
    notes: [
      `No default runner serves ${models.join(", ")}. Fill in its models, so that failures can be weighed against the recorded model's.`,
    ],
  };
}

function oneOrList(texts: string[]): string {
  const items = texts.map(quoted).join(", ");
  return texts.length === 1 ? items : `[${items}]`;
}

/** A string literal that stays on its line, even in a comment. */
function quoted(text: string): string {
  return plainLine(JSON.stringify(text));
}

/** One glob where the files are all that their folder holds, so that later imports join the suite. */
async function globsFor(files: string[], root: string): Promise<string[]> {
  const folder = dirname(files[0] ?? "");
  const inFolder = (await readdir(resolve(root, folder))).filter((name) => name.endsWith(".json")).length;
  const isWhole =
    inFolder === files.length && files.every((file) => dirname(file) === folder) && !/[()[\]{}*?!]/.test(folder);
  return (isWhole ? [`${folder}/*.json`] : files).map((path) => path.replaceAll("\\", "/"));
}
