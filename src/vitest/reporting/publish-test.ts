import type { TestContext } from "vitest";
import type { HarnessRun, JudgeResult } from "vitest-evals";
import type { AgentTrial } from "../../agents/agent-report.js";
import { worldExcerpt } from "../../agents/world.js";
import { excerpt } from "../../data/excerpt.js";
import { isRecord } from "../../data/json.js";
import { redactor } from "../../secrets/secrets.js";
import { trialExcerpt } from "../../study/log/excerpts.js";
import type { Trial } from "../../verdict/trial.js";
import { substitutionOf } from "../harnesses/substitution-run.js";
import { factsOf } from "../scorers/judge-result.js";

/** In characters: for each part of a run that vitest-evals keeps, and for a suite's transcripts together. */
const RUN_ROOM = 8000;
const SUITE_ROOM = 3_000_000;
const MOST_ITEMS = 40;

/** What vitest-evals keeps in a test's `meta`. */
interface EvalsMeta {
  harness?: { run: HarnessRun };
  eval?: { output?: unknown; toolCalls?: object[]; scores: JudgeResult[] };
}

/** How many characters of each transcript a suite of so many trials reports. */
export function roomForEach(trials: number): number {
  return Math.min(100_000, Math.max(1000, Math.floor(SUITE_ROOM / trials)));
}

/**
 * Redacts what a test that has ended leaves for reporters, and then cuts it to excerpts: Vitest keeps every
 * test's `meta` until the run ends. `room` is for the trial of a `describeAgent`.
 */
export function publishTest(test: TestContext["task"], secrets: string[], room?: number): void {
  const redact = redactor(secrets);
  Object.assign(test.meta, redact(test.meta));
  const { harness, eval: scored, agentprismEvals: own } = test.meta as typeof test.meta & EvalsMeta;
  if (harness) harness.run = cutRun(harness.run);
  if (scored) {
    scored.output = excerpt(scored.output, RUN_ROOM);
    scored.toolCalls &&= cutList(scored.toolCalls);
    scored.scores = scored.scores.map(cutScore);
  }
  if (own?.agentTrial && room) own.agentTrial = cutTrial(own.agentTrial, room);
  if (test.result?.errors) test.result.errors = redact(test.result.errors).map((error) => cutFields(error, RUN_ROOM));
}

function cutTrial(trial: AgentTrial, room: number): AgentTrial {
  const { instruction, finalText, error, expectations, toolCalls, transcript, world, ...rest } = trial;
  const calls: (AgentTrial["toolCalls"][number] | string)[] = excerpt(toolCalls, room);
  return {
    ...rest,
    ...cutFields({ instruction, finalText, error }, room / 2),
    expectations: expectations.map((one) => cutFields(one, Math.max(500, room / 2 / expectations.length))),
    toolCalls: calls.map((call) => (typeof call === "string" ? { name: call } : call)),
    transcript: excerpt(transcript, room),
    world: world && worldExcerpt(world, room / 2),
  };
}

/** What the reporter folds keeps its shape. */
function cutScore(result: JudgeResult): JudgeResult {
  if (!result.metadata) return result;
  const { agentprismEvals: _, ...others } = result.metadata;
  const facts = factsOf(result);
  const agentprismEvals = facts && { ...facts, score: facts.score && trialExcerpt(facts.score as Trial, RUN_ROOM / 2) };
  return { ...result, metadata: { ...excerpt(others, RUN_ROOM / 2), agentprismEvals } as JudgeResult["metadata"] };
}

function cutRun({ session, traces, errors, usage, artifacts, ...rest }: HarnessRun): HarnessRun {
  const { substitution: own, receipts, agentprismEvals: _, ...others } = artifacts ?? {};
  const facts = substitutionOf({ artifacts });
  const substitution = facts
    ? { ...facts, task: excerpt(facts.task, RUN_ROOM), trial: trialExcerpt(facts.trial, RUN_ROOM) }
    : excerpt(own, RUN_ROOM);
  return {
    ...cutFields(rest, RUN_ROOM),
    artifacts:
      artifacts &&
      (JSON.parse(
        JSON.stringify({ ...cutFields(others, RUN_ROOM), substitution, receipts }),
      ) as HarnessRun["artifacts"]),
    usage,
    errors: cutList(errors),
    session: { ...cutFields(session, RUN_ROOM), events: cutList(session.events) },
    traces: traces?.slice(0, MOST_ITEMS).map((trace) => ({
      ...cutFields(trace, RUN_ROOM),
      spans: cutList(trace.spans).map((span) => ({ ...span, events: span.events?.filter(isRecord) })),
    })),
  };
}

/** vitest-evals reads a run only if its lists hold whole items and no note, so the middle of a long one just goes. */
function cutList<T extends object>(items: T[]): T[] {
  if (excerpt(items, RUN_ROOM) === items) return items;
  const kept = items.length > MOST_ITEMS ? [...items.slice(0, MOST_ITEMS / 2), ...items.slice(-MOST_ITEMS / 2)] : items;
  return kept.map((item) => cutFields(item, RUN_ROOM / kept.length));
}

function cutFields<T extends object>(record: T, characters: number): T {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, excerpt(value, characters)])) as T;
}
