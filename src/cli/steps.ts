import type { NamedBaseline } from "../agentprism/find-baselines.js";
import type { BaselineCall } from "../baseline/baseline.js";
import { callsByStep, casesAmong } from "../baseline/cases.js";
import { sourceMaker } from "../baseline/source.js";
import { groupBy } from "../data/group-by.js";
import { priceList } from "../model/money/prices.js";
import { whyBoundToError } from "../replay/obstacles.js";
import { count, percent, usd } from "../report/figures.js";
import { plainLine } from "../report/plain-text.js";
import { table } from "../report/terminal-layout.js";
import { modelOf, perRunToday } from "../study/money/pricing.js";
import { asOfToday } from "../study/planning/today.js";
import { openWorkspaces } from "../workspace/workspaces.js";
import { type Command, columns } from "./command.js";
import { givenBaselines } from "./given-baselines.js";

/** One step of some baselines. `cost` is USD a run, and `share` its part of the run's; `null` is unknown. */
interface StepSummary {
  step: string;
  models: string[];
  cases: number;
  tools: string[];
  writes: boolean;
  cost: number | null;
  share: number | null;
  untestable: { baseline: string; label: string; reason: string }[];
}

/** Shows what some baselines hold. */
export const stepsCommand: Command = {
  summary: "Show each step of some baselines, with its cases, tools and cost",
  usage: "steps [file | folder | glob]...   Default: fixtures\n",
  options: {},
  async run(operands) {
    const workflows = [];
    for (const [workflow, own] of await givenBaselines(operands))
      workflows.push({ workflow, baselines: own.length, steps: await summarise(own) });
    const blocks = workflows.map(({ workflow, baselines, steps }) =>
      [plainLine(`${workflow} · ${count(baselines, "baseline")}`), ...stepTable(steps)].join("\n"),
    );
    return { text: blocks.join("\n\n"), json: { workflows } };
  },
};

async function summarise(named: NamedBaseline[]): Promise<StepSummary[]> {
  const workspaces = openWorkspaces();
  const reasons = new Map<BaselineCall, string | undefined>();
  for (const { baseline } of named) {
    for (const call of baseline.calls.filter(({ kind }) => kind === "agent"))
      reasons.set(call, (await whyBoundToError({ baseline, call }, { workspaces }))?.reason);
  }
  const pricing = { prices: priceList() };
  const recorded = named.map(sourceMaker());
  // Versions that cannot be put in order are all shown. A suite on them asks for today's script.
  const { sources } = await asOfToday({ root: process.cwd() }, recorded, undefined).catch(() => ({
    sources: recorded,
  }));
  const whole = perRunToday(pricing, sources).cost;
  return [...callsByStep(recorded)].map(([step, own]) => {
    const calls = own.map(({ call }) => call);
    const untestable = own.flatMap((one) => {
      const reason = reasons.get(one.call);
      return reason ? [{ baseline: one.source.name, label: one.call.label, reason }] : [];
    });
    const { cost } = perRunToday(pricing, sources, (call) => call.step === step);
    return {
      step,
      models: [...new Set(calls.map((call) => modelOf(call) ?? "default"))],
      cases: casesAmong(own.filter(({ call }) => !reasons.get(call))).length,
      tools: [...new Set(calls.flatMap(({ tools = [] }) => tools.map(({ name }) => name)))],
      writes: calls.some((call) => call.wrote || call.wroteInWorktree),
      cost,
      share: cost !== null && whole ? cost / whole : null,
      untestable,
    };
  });
}

function stepTable(steps: StepSummary[]): string[] {
  const rows = steps.map(({ step, models, cases, tools, writes, cost, share, untestable }) => ({
    cells: [
      step,
      models.join(", "),
      String(cases),
      usd(cost),
      share === null ? "" : percent(share),
      tools.join(", "),
    ].map((text) => ({ text })),
    facts: writes ? ["writes files"] : [],
    sentences: [...groupBy(untestable, ({ reason }) => reason)].map(
      ([reason, calls]) => `${count(calls.length, "call")} untestable: ${reason}`,
    ),
  }));
  return table(["step", "model", "cases", "per run", "share", "tools"], rows, {
    columns: columns(),
    spill: [["tools"], ["model"]],
    dim: String,
  });
}
