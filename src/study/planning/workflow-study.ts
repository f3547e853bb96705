import { inStableOrder } from "../../baseline/cases.js";
import type { Source } from "../../baseline/source.js";
import { groupBy } from "../../data/group-by.js";
import { canonicalJson, own, sha256 } from "../../data/json.js";
import { reachable } from "../../replay/candidate.js";
import { whyNoRerun } from "../../replay/obstacles.js";
import type { ReplayCall } from "../../replay/replay-report.js";
import { withoutAnswers } from "../../replay/replay-row.js";
import { type Target, targetFor } from "../../replay/targets.js";
import { hasFreeText, mayNeedJudge } from "../../scoring/fields/has-free-text.js";
import type { Case, Side, StudyCandidate } from "../../verdict/study.js";
import { slotKey } from "../../verdict/study.js";
import type { Log } from "../log/log.js";
import { crossesHarness, perRunToday } from "../money/pricing.js";
import type { Setup } from "../setup.js";
import { NO_OUTCOME, rerunOf } from "../trials/answer-trial.js";
import { judgeIfAny } from "../trials/judges.js";
import { inputOf } from "../trials/work.js";
import type { ChangedScript } from "./changed-script.js";
import { casesOf, type PlannedStudy, plannedStudy, unseenIn } from "./planned-study.js";
import { breaks, type Probe, probe, replacedCalls } from "./probe.js";

/** Moving a step, or the part of it that `target.from` names, to the model in `target`. */
export interface Move {
  /** The names of the step and of the candidate. */
  step: string;
  candidate: string;
  target: Extract<Target, { step: string }>;
}

/** A change to a whole workflow. */
export interface WorkflowChange {
  moves: Move[];
  script?: ChangedScript;
  /** From how many options it was picked, as far as its steps have not made up for that. */
  options?: number;
}

/** Reruns whole baselines with a change, and holds each result against the recorded one. */
export async function workflowStudy(setup: Setup, change: WorkflowChange, log: Log): Promise<PlannedStudy> {
  const { context, options, rules } = setup;
  const { moves, script } = change;
  const live = moves.map(({ target }) => target);
  const { probes, touched, changes } = await survey(setup, change, log);
  const overProbes = (of: (one: Probe) => string[]): string[] => [...new Set([...probes.values()].flatMap(of))];
  const probeOf = (source: Source): Probe => probes.get(source) as Probe;

  const overrides = own(options.fields ?? {}, "$result");
  const broken = new Set(
    script && touched.filter((source) => breaks(probeOf(source), overrides)).map(({ name }) => name),
  );
  const ordered = inStableOrder(touched.map((source) => ({ source })));
  ordered.sort((a, b) => Number(broken.has(b.source.name)) - Number(broken.has(a.source.name)));
  const { cases: runs, variants: _, itemOf, ...scoring } = casesOf(setup, "$result", ordered);
  const cases = script
    ? runs.map((one) => (broken.has(one.id) ? { ...one, broken: true } : one))
    : withSwappedCalls(runs, (one) => itemOf(one).source, live);

  const hasText = touched.some(({ baseline }) => hasFreeText(baseline.result, scoring));
  const judges = touched.some(({ baseline }) => mayNeedJudge(baseline.result, scoring)) ? setup.judges : [];
  const models = [...live.flatMap(({ model }) => model ?? []), ...overProbes(({ newModels }) => newModels)];
  const reason = obstacleTo(setup, touched, changes);
  const candidate: StudyCandidate = {
    name: "workflow",
    judge: judgeIfAny(judges, models, options.families, hasText)?.model ?? null,
    crossHarness: touched.some(({ baseline }) =>
      baseline.calls.some((call) =>
        crossesHarness(call, targetFor(live, call)?.model ?? reachable(call.options.model, context.models)),
      ),
    ),
    blocked: reason ? { kind: "untestable", reason } : undefined,
  };
  const swaps = Object.fromEntries(moves.map((move) => [move.step, move.candidate]));
  const isToday = ({ older }: Source): boolean => !older;
  const subject = {
    kind: "workflow" as const,
    swaps,
    steps: live.map(({ step }) => step),
    share: touched.filter(isToday).length / (setup.sources.filter(isToday).length || 1),
    script: script && {
      path: script.path,
      changedSteps: overProbes(({ changedSteps }) => changedSteps),
      probedSteps: overProbes(({ rows }) => rows.flatMap(({ step }) => step ?? [])),
    },
  };
  const targetsOf = (side: Side, source: Source): Target[] =>
    live
      .filter((target) => script || source.baseline.calls.some((call) => targetFor([target], call)))
      .map((target) => ("candidate" in side ? target : { step: target.step, from: target.from }));
  /** By slot, the calls of the candidate's rerun, which the control of a changed script goes by. */
  const reruns = new Map<string, ReplayCall[]>();
  const planned = plannedStudy(setup, {
    ...scoring,
    study: {
      id: `workflow ${canonicalJson(swaps)}`,
      subject,
      cases,
      options: change.options,
      unseen: unseenIn(setup, [
        ...subject.steps,
        ...(models.length > live.length ? (subject.script?.changedSteps ?? []) : []),
      ]),
      candidates: [candidate],
      rules,
      perRun: perRunToday(context, touched),
    },
    hasText,
    workOf(side, { case: one, trial }) {
      const { source } = itemOf(one);
      if ("candidate" in side || !script) return { source, trial, script, live: targetsOf(side, source) };
      const paired = reruns.get(slotKey(one.id, trial)) ?? reruns.get(slotKey(one.id, 1));
      return { source, trial, live: replacedCalls(probeOf(source), paired ?? probeOf(source).rows) };
    },
    callsOf(side, one) {
      const { source } = itemOf(one);
      const { rows, touches } = probeOf(source);
      const firstLive = rows.findIndex(({ mode }) => mode !== "served");
      // Once one answer is new, every later call may be.
      const served = new Set(rows.slice(0, Math.max(firstLive, 0)).map(({ recordedIndex }) => recordedIndex));
      const open = touches && firstLive >= 0 ? source.baseline.calls : [];
      const targets = targetsOf(side, source);
      return open
        .filter(({ kind, index }) => kind === "agent" && !served.has(index))
        .map((like) => {
          const asked = script && "candidate" in side && rows.find(({ label }) => label === like.label)?.overrideModel;
          return {
            model: targetFor(targets, like)?.model ?? (asked || reachable(like.options.model, context.models)),
            like,
          };
        });
    },
  });
  return {
    ...planned,
    async answer(side, slot, terms) {
      const answered = await planned.answer(side, slot, terms);
      if (script && "candidate" in side && answered.failure?.outcome !== "error")
        reruns.set(slotKey(slot.case.id, slot.trial), withoutAnswers(answered.report.calls));
      return answered;
    },
  };
}

/** Notes on each run what it asks of the swaps, and puts last the runs that only ask again what an earlier one did. */
function withSwappedCalls(runs: Case[], sourceOf: (one: Case) => Source, swaps: Target[]): Case[] {
  const noted = runs.map((one) => {
    const source = sourceOf(one);
    const inputs = source.baseline.calls.flatMap((call) => (targetFor(swaps, call) ? inputOf({ source, call }) : []));
    return { ...one, calls: inputs.length || 1, asks: sha256(inputs.sort().join()).slice(0, 16) };
  });
  const alike = [...groupBy(noted, ({ asks }) => asks).values()];
  return [...alike.map(([first]) => first), ...alike.flatMap((own) => own.slice(1))];
}

/** Probes the baselines that can be rerun. Those that a change leaves alone would pass for nothing, and water failures down. */
async function survey(
  { context, sources: asToday }: Setup,
  { moves, script }: WorkflowChange,
  log: Log,
): Promise<{ probes: Map<Source, Probe>; touched: Source[]; changes: boolean }> {
  // A guard holds its script against each run as it was recorded.
  const sources = asToday.map((one) => (script && one.older ? { ...one, baseline: one.older.recorded } : one));
  const probes = new Map<Source, Probe>();
  const live = moves.map(({ target }) => target);
  const unfit: { name: string; why: string }[] = [];
  for (const source of sources) {
    const why = whyNoRerun(source.baseline);
    if (why) unfit.push({ name: source.name, why });
    else probes.set(source, await probe(rerunOf(context, { source, live, script })));
  }
  for (const [why, [first, ...others]] of groupBy(unfit, (one) => one.why)) {
    const more = others.length > 0 ? ` and ${others.length} more` : "";
    log({ kind: "note", text: `${first.name}${more} cannot be rerun whole: ${why}` });
  }
  const changed = sources.filter((source) => probes.get(source)?.touches);
  if (changed.length > 0 && changed.length < probes.size) {
    log({
      kind: "note",
      text: `Whole workflow: the change touches ${changed.length} of ${probes.size} baselines. Its verdict and cost are of those.`,
    });
  }
  // A script that changes nothing holds on every baseline. A swap that changes nothing was never tried.
  const changes = changed.length > 0;
  return { probes, changes, touched: changes || moves.length > 0 ? changed : [...probes.keys()] };
}

function obstacleTo({ context, sources }: Setup, touched: Source[], changes: boolean): string | undefined {
  if (touched.length === 0) {
    const why = sources.map(({ baseline }) => whyNoRerun(baseline)).find(Boolean);
    return why
      ? `no baseline that it touches can be rerun whole: ${why}`
      : "no baseline reaches its steps. Record a run that does.";
  }
  const showsOutcome = ({ baseline }: Source): boolean =>
    baseline.result !== null || (context.check !== undefined && baseline.calls.some(({ wrote }) => wrote));
  return changes && !touched.some(showsOutcome) ? NO_OUTCOME : undefined;
}
