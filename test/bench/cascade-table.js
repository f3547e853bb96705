// Prints the table of docs/reference/policies.md. Its arguments are a folder of real models' answers, and a number of runs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { generator } from "../random.js";
import { bfcl, cascadeSimulator, mmlu, withUseless } from "../verdict/cascade-simulation.js";
import { load } from "./projects.js";

const FILES = [
  "study/rounds/run-study",
  "model/money/budget",
  "study/planning/cascading",
  "verdict/assess",
  "verdict/plan",
  "scoring/fields/compare-fields",
  "cascade",
];
const [folder = "../shared/real-models", runs = 100] = process.argv.slice(2);
const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));

if (existsSync(folder)) {
  const simulate = cascadeSimulator(Object.assign({}, ...(await Promise.all(FILES.map((file) => load(`${file}.js`))))));
  const [questions, requests] = [mmlu(read("answers/mmlu.json")), bfcl(read("labels/bfcl-single-call.json"))];
  const mini = { recorded: "gpt-4o", candidates: ["gpt-4o-mini"] };
  const useless = Array.from({ length: 10 }, (_, at) => `useless-${at}`);
  const rows = {
    "MMLU, GPT-4o mini before GPT-4o": [() => questions, mini],
    "The same, with known answers": [() => questions, { ...mini, isKnown: true }],
    "MMLU, Llama 70B before 405B": [() => questions, { recorded: "llama3.1-405b", candidates: ["llama3.1-70b"] }],
    "BFCL, Haiku and Flash before GPT-4 Turbo": [
      () => requests,
      {
        recorded: "gpt-4-turbo-2024-04-09-FC",
        candidates: ["claude-3-haiku-20240307-FC", "gemini-1.5-flash-preview-0514"],
      },
    ],
    "Simulated: ten useless candidates": [
      (random) => withUseless(questions, "gpt-4o", useless, random),
      { ...mini, candidates: useless },
    ],
  };
  const heads = [
    "300 inputs",
    "Advised",
    "Saves",
    "Gap",
    "Gap over the margin",
    "Interval holds, all inputs",
    "On unseen inputs",
    "Eval costs, in calls",
  ];
  console.log(`\n| ${heads.join(" | ")} |\n|${" --- |".repeat(heads.length)}`);
  for (const [name, [inputs, terms]] of Object.entries(rows)) {
    const [random, all] = [generator(1), []];
    while (all.length < runs) all.push(await simulate(inputs(random), terms, random));
    const advised = all.filter(({ rule }) => rule);
    const mean = (some, of) => some.reduce((total, run) => total + Number(of(run)), 0) / some.length;
    const shares = [
      mean(all, ({ rule }) => Boolean(rule)),
      mean(all, ({ saving }) => saving),
      mean(advised, ({ gap }) => gap),
      mean(all, ({ gap }) => gap > 0.1),
      mean(advised, ({ holdsAll }) => holdsAll),
      mean(advised, ({ holdsUnseen }) => holdsUnseen),
    ];
    const cells = shares.map((share) => (Number.isNaN(share) ? "" : `${(share * 100).toFixed(1)}%`));
    console.log(`| ${[name, ...cells, Math.round(mean(all, ({ spent }) => spent))].join(" | ")} |`);
  }
} else {
  console.log(`There are no answers in ${folder}, so cascades are not measured.`);
}
