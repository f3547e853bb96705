import { afterAll, type TestContext } from "vitest";
import {
  describeEval,
  type EvalTestAPI,
  type EvalTestContext,
  type Harness,
  type HarnessRun,
  type JudgeResult,
} from "vitest-evals";
import { errorMessage } from "../data/errors.js";
import { foldSuite } from "../report/fold.js";
import { gateFailure, verdictsOf } from "../report/problems.js";
import type { SuiteReport } from "../report/report.js";
import type { Entry, Log } from "../study/log.js";
import { checkSuiteOptions, type SuiteOptions } from "../study/options.js";
import { type PlannedSuite, planSuite } from "../study/suite.js";
import { type PlannedTrial, SuiteRun } from "../study/suite-run.js";
import { attemptRun, judgeResult } from "./attempt-run.js";
import { publishable } from "./harness-run.js";
import { awaited } from "./hooks.js";
import { type JudgeOption, judgeModels } from "./judge-option.js";
import { EvalFailure } from "./meta.js";
import { runSettings } from "./run-settings.js";

/** Options of `describeSubstitution`. */
export type SubstitutionOptions = SuiteOptions<JudgeOption>;

/** A trial that the suite has made and scored. Its harness and judge only hand it to vitest-evals. */
interface Made {
  run: HarnessRun;
  result: JudgeResult;
}

type It = EvalTestAPI<Made>;

const harness: Harness<Made> = { name: "substitution", run: async ({ run }) => run };
const judges = [{ name: "comparable", assess: ({ input }: { input: Made }): JudgeResult => input.result }];

/** Tests that run alone, between the trials, for as long as the trials that they start may take. */
const ALONE = { concurrent: false, retry: 0, repeats: 0, timeout: 0 };

/** Errors that end every later trial of their candidate too. */
const LASTING = ["AUTH_REQUIRED", "PROVIDER_USAGE_LIMIT", "BUDGET_EXCEEDED", "ANSWERS_UNWRITABLE"];

/** Declares a suite that tries each candidate on each step of some baselines, and then the cheapest plan. Await it. */
export function describeSubstitution(name: string, options: SubstitutionOptions): Promise<void> {
  const what = `describeSubstitution("${name}")`;
  return awaited(what, async (declared) => {
    checkSuiteOptions(what, options);
    const { judge, ...rest } = options;
    const suite = await planSuite(name, rest, judgeModels(judge), runSettings()).catch((cause) => {
      throw new Error(`${name}: ${errorMessage(cause)}`, { cause });
    });
    describeEval(name, { harness, judges, judgeThreshold: null }, (it) => {
      declared();
      afterAll(() => suite.setup.lab.engine?.dispose?.());
      new Declaration(suite, it).declare();
    });
  });
}

/** The tests of one suite. */
class Declaration {
  readonly #suite: PlannedSuite;
  readonly #it: It;
  readonly #run: SuiteRun;
  readonly #entries: Entry[];
  readonly #reported = new Set<string>();
  #folded: { entries: number; report: SuiteReport } | undefined;

  constructor(suite: PlannedSuite, it: It) {
    this.#suite = suite;
    this.#it = it;
    this.#run = new SuiteRun(suite);
    this.#entries = [...suite.entries];
  }

  declare(): void {
    const { header, entries, confirms } = this.#suite;
    const it = this.#it;
    const meta = { agentprismEvals: publishable({ header, entries }) };
    it("the plan can be bought", { ...ALONE, meta }, ({ task }) => this.#run.check(this.#logTo(task)));
    if (header.dryRun) return;

    for (const [wave, { through, trials }] of this.#run.waves().entries()) {
      for (const trial of trials) this.#declareTrial(trial);
      it(`wave ${wave + 1}: the control, where needed`, ALONE, async ({ task, signal, skip }) => {
        const log = this.#logTo(task);
        if (!(await this.#run.mayBuy(log))) skip("the plan was refused");
        await this.#run.endWave(through, log, signal);
        throwOnErrors(task);
      });
    }
    if (confirms) {
      it("the cheapest plan, on the whole workflow", ALONE, async ({ task, signal, skip }) => {
        const log = this.#logTo(task);
        if (!(await this.#run.mayBuy(log))) skip("the plan was refused");
        await this.#run.confirm(log, signal);
        const report = this.#report();
        if (!report.workflow) skip("there is no plan to confirm");
        throwOnErrors(task);
        this.#assert(verdictsOf({ ...report, steps: [] }));
      });
    }
    for (const [at, [label]] of verdictsOf(this.#report()).entries()) {
      it(`verdict: ${label}`, ALONE, async ({ task, skip }) => {
        if (!(await this.#run.mayBuy(this.#logTo(task)))) skip("the plan was refused");
        this.#assert(verdictsOf(this.#report()).slice(at, at + 1));
      });
    }
  }

  #declareTrial(trial: PlannedTrial): void {
    const { design, arm, slot } = trial;
    const planned = { study: design.id, arm: arm.name, case: slot.case.id, trial: slot.trial };
    const subject = design.subject.kind === "step" ? `${design.subject.step} on ${arm.name}` : "whole workflow";
    const options = { concurrent: true, retry: 0, repeats: 0, meta: { agentprismEvals: { planned } } };
    this.#it(`${subject}: ${slot.case.id}, trial ${slot.trial}`, options, ({ run, task, signal, skip }) =>
      this.#runTrial(trial, { run, task, signal, skip }),
    );
  }

  async #runTrial(
    trial: PlannedTrial,
    { run, task, signal, skip }: EvalTestContext<Made> & Pick<TestContext, "task" | "signal" | "skip">,
  ): Promise<void> {
    const log = this.#logTo(task);
    if (!(await this.#run.mayBuy(log))) skip("the plan was refused");
    const { attempt, result } = await this.#run.trial(trial, log, signal);
    const { outcome, reason = "", code = "", differences } = result;
    if (!attempt || outcome === "skipped") return skip("already decided");
    await run({
      run: attemptRun(this.#suite.setup.lab, attempt),
      result: judgeResult({ outcome, reason }, { differences }),
    });
    if (outcome !== "error") return;
    const cause = `${trial.arm.name} ${code}`;
    if (LASTING.includes(code) && this.#reported.has(cause)) skip("stopped by the same error");
    this.#reported.add(cause);
    throw new EvalFailure(publishable(reason));
  }

  #assert(findings: ReturnType<typeof verdictsOf>): void {
    const failures = this.#suite.header.gate.on
      ? findings.flatMap(([label, one]) => gateFailure(label, one) ?? [])
      : [];
    if (failures.length > 0) throw new EvalFailure(publishable(failures.join("\n")));
  }

  #report(): SuiteReport {
    const entries = this.#entries.length;
    if (this.#folded?.entries !== entries)
      this.#folded = { entries, report: foldSuite("", this.#suite.header, this.#entries).suite };
    return this.#folded.report;
  }

  #logTo({ meta }: TestContext["task"]): Log {
    return (entry) => {
      this.#entries.push(entry);
      meta.agentprismEvals ??= {};
      meta.agentprismEvals.entries ??= [];
      meta.agentprismEvals.entries.push(publishable(entry));
    };
  }
}

/** Fails a test in which trials without a test of their own ended in an error. */
function throwOnErrors({ meta }: TestContext["task"]): void {
  const results = (meta.agentprismEvals?.entries ?? []).flatMap((entry) =>
    entry.kind === "trial"
      ? [entry.result]
      : entry.kind === "control" && "results" in entry.control
        ? entry.control.results
        : [],
  );
  const failed = results.find(({ outcome }) => outcome === "error");
  if (failed) throw new EvalFailure(failed.reason);
}
