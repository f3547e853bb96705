import { setMaxListeners } from "node:events";
import { describe, type TestContext, test } from "vitest";
import { foldSuite } from "../../report/fold.js";
import { findingProblems, unconfirmedProblem, verdictsOf } from "../../report/problems.js";
import type { Finding } from "../../report/report.js";
import { VERDICTS } from "../../report/wording.js";
import { type Entry, studyOf } from "../../study/log/log.js";
import type { PlannedStudy } from "../../study/planning/planned-study.js";
import { isPositive } from "../../verdict/decision.js";
import { publishable } from "../harnesses/harness-run.js";
import { awaited } from "../hooks.js";
import { EvalFailure } from "../meta.js";
import { type OpenSuite, openSuite, type SubstitutionOptions } from "./open-suite.js";

/** The test of one verdict. Without a study, it awaits the whole suite. */
interface VerdictTest {
  title: string;
  study?: PlannedStudy;
  candidate?: string;
}

/** A test waits for as long as its study takes. Each trial has the time-out that a test would. */
const WAITING = { concurrent: true, retry: 0, repeats: 0, timeout: 0 };

/** Declares a suite that tries each candidate on each step of some baselines, and then the cheapest plan. Await it. */
export function describeSubstitution(name: string, options: SubstitutionOptions): Promise<void> {
  return awaited(`describeSubstitution("${name}")`, async (declared) => {
    const suite = await openSuite(name, options);
    describe(name, () => {
      declared();
      declare(suite);
    });
  });
}

function declare(suite: OpenSuite): void {
  const { header } = suite;
  const tests = testsOf(suite);
  /** By study, the entries that no test has taken yet. */
  const pending = new Map<string | undefined, Entry[]>();
  const taken = [...suite.entries];
  let started: { whole: Promise<void>; ended: Map<string, Promise<void>> } | undefined;
  let isRefused = false;
  const stop = new AbortController();

  /** Runs what the tests that Vitest has selected need, and no more. */
  function start(task: TestContext["task"]): NonNullable<typeof started> {
    const selected = tests.filter((_, at) => task.suite?.tasks[at]?.mode === "run");
    const studies = suite.studies.flatMap((planned) => {
      const names = selected.flatMap(({ study, candidate }) => (study === planned ? [candidate] : []));
      const candidates = planned.study.candidates.filter(({ name }) => names.includes(name));
      return names.length > 0 ? [{ ...planned, study: { ...planned.study, candidates } }] : [];
    });
    const part = selected.some(({ study }) => !study) ? {} : { studies, confirms: false };
    const ends = new Map<string, () => void>();
    const ended = new Map(
      suite.studies.map(({ study: { id } }) => [id, new Promise<void>((end) => ends.set(id, end))]),
    );
    const log = (entry: Entry): void => {
      const id = [studyOf(entry)].find((one) => ended.has(one ?? ""));
      (pending.get(id) ?? pending.set(id, []).get(id))?.push(entry);
    };
    setMaxListeners(0, stop.signal);
    return { ended, whole: suite.run({ log, part, signal: stop.signal, onEnd: (id) => ends.get(id)?.() }) };
  }

  for (const [at, { title, study, candidate }] of tests.entries()) {
    const meta = {
      agentprismEvals: { verdict: "open" as const, ...(at === 0 && publishable({ header, entries: suite.entries })) },
    };
    test(title, { ...WAITING, meta }, async ({ task, signal, skip }) => {
      const own = task.meta.agentprismEvals ?? {};
      const id = study?.study.id;
      signal.addEventListener("abort", () => stop.abort(signal.reason));
      started ??= start(task);
      try {
        await Promise.race([started.whole, ...(id === undefined ? [] : [started.ended.get(id)])]);
      } catch (error) {
        // One test says why, and the others do not repeat it.
        if (isRefused) skip("the suite was refused");
        isRefused = true;
        own.verdict = "refused";
        throw error;
      } finally {
        for (const key of id === undefined ? [...pending.keys()] : [id]) {
          const entries = pending.get(key) ?? [];
          own.entries = [...(own.entries ?? []), ...entries];
          taken.push(...entries);
          pending.delete(key);
        }
      }
      own.verdict = "ended";
      if (header.dryRun) return;
      const entries = id === undefined ? taken : taken.filter((entry) => studyOf(entry) === id);
      const report = foldSuite({ file: "", header, entries }).suite;
      const verdicts = verdictsOf(study?.study.subject.kind === "step" ? report : { ...report, steps: [] });
      const found = verdicts.filter(({ finding }) => !("model" in finding) || finding.model === candidate);
      const problems = [...found.flatMap((one) => findingProblems(header.gate, one)), ...unconfirmedProblem(report)];
      const last = found.at(-1)?.finding;
      if (last) Object.assign(task.meta, summaryOf(last));
      if (problems.length > 0) throw new EvalFailure(publishable(problems.join("\n")));
      if (!last) skip("no plan was tried on the whole workflow");
    });
  }
}

function testsOf({ header, studies, appGuard, confirms }: OpenSuite): VerdictTest[] {
  if (header.dryRun) return [{ title: "the estimate" }];
  if (appGuard) return [{ title: "verdict: the whole workflow" }];
  const tests = studies.flatMap((study): VerdictTest[] => {
    const { subject, candidates } = study.study;
    const titleOf = (name: string): string =>
      subject.kind === "step" ? `${subject.name} on ${name}` : "the whole workflow";
    return candidates.map(({ name }) => ({ title: `verdict: ${titleOf(name)}`, study, candidate: name }));
  });
  return confirms || tests.length === 0
    ? [...tests, { title: "verdict: the cheapest plan, on the whole workflow" }]
    : tests;
}

/** A verdict as the run and the score that vitest-evals would have left, for its own reporter and `serve`. */
function summaryOf({ verdict, inputs, trials, gap, cost, explanation }: Finding): object {
  const output = { verdict, inputs, trials, gap };
  const score = verdict === "inconclusive" ? null : Number(isPositive(verdict));
  const rationale = [VERDICTS[verdict], ...explanation].join("\n");
  const events = [{ type: "message", role: "assistant", content: rationale }];
  return publishable({
    harness: {
      name: "substitution",
      run: { output, session: { events }, usage: { metadata: { cost: cost.candidate } }, errors: [] },
    },
    eval: {
      scores: [{ name: "comparable", score, metadata: { rationale } }],
      avgScore: score ?? 0,
      output,
      thresholdFailed: false,
    },
  });
}
