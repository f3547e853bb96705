import pLimit from "p-limit";
import { callsByStep, inStableOrder } from "../../baseline/cases.js";
import type { Source } from "../../baseline/source.js";
import { groupBy } from "../../data/group-by.js";
import { canonicalJson, own, sha256 } from "../../data/json.js";
import { reachable } from "../../replay/candidate.js";
import { whyNoRerun } from "../../replay/obstacles.js";
import { type Target, targetFor } from "../../replay/targets.js";
import { addedFields } from "../../scoring/fields/added-fields.js";
import { compareCase } from "../../scoring/fields/compare-fields.js";
import { type Fields, field } from "../../scoring/fields/field.js";
import { hasFreeText, mayNeedJudge } from "../../scoring/fields/has-free-text.js";
import type { Case, Side, StudyCandidate } from "../../verdict/study.js";
import type { Log } from "../log/log.js";
import { crossesHarness, perRunToday } from "../money/pricing.js";
import type { Setup } from "../setup.js";
import { NO_OUTCOME, rerunOf } from "../trials/answer-trial.js";
import { judgeIfAny } from "../trials/judges.js";
import type { TrialScorer } from "../trials/trial-scorer.js";
import { inputOf, modelsOf } from "../trials/work.js";
import { withChallenges } from "./challenges.js";
import type { ChangedScript } from "./changed-script.js";
import { type Move, rewrittenSteps, swappedSteps } from "./changed-steps.js";
import { casesOf, type PlannedStudy, plannedStudy, unseenIn } from "./planned-study.js";
import { type Probe, probe } from "./probe.js";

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

  const added = addedFields(setup.sources.map(({ baseline }) => baseline.result));
  /** How the result on the recorded answers compares with the recorded one. */
  const outcomeOf = (source: Source): string => {
    const { status, result, baseline } = probeOf(source);
    const fields = ignoring(added(result), own(options.fields ?? {}, "$result"));
    if (status === "completed") return compareCase(baseline.result, result, { fields }).outcome;
    return status === "failed" ? "fail" : "open";
  };
  const isBroken = (source: Source): boolean => !probeOf(source).hasNewLabel && outcomeOf(source) === "fail";
  const broken = new Set(script && touched.filter(isBroken).map(({ name }) => name));
  const newModels = overProbes((one) => one.newModels);
  const isSwap = moves.length + newModels.length > 0;
  const guard = !!script && !isSwap && !rules.proven;
  const rewritten = touched.flatMap((source) => {
    const { successors } = probeOf(source);
    const isAlone = [...(successors?.keys() ?? [])].every(({ wrote, wroteInWorktree }) => !wrote && !wroteInWorktree);
    return script && successors && isAlone && outcomeOf(source) === "pass" ? [[source, successors] as const] : [];
  });
  const { steps, changedIn } = await (script
    ? rewrittenSteps(setup, new Map(rewritten), guard)
    : swappedSteps(setup, moves));
  const ordered = inStableOrder(touched.map((source) => ({ source })));
  ordered.sort((a, b) => Number(broken.has(b.source.name)) - Number(broken.has(a.source.name)));
  const { cases: runs, variants: _, itemOf, ...scoring } = casesOf(setup, "$result", ordered);
  const noted = runs.map((one) => ({
    ...one,
    changed: changedIn(itemOf(one).source),
    ...(broken.has(one.id) && { broken: true }),
  }));
  const cases = script ? noted : withSwappedCalls(noted, (one) => itemOf(one).source, live);

  const hasText = touched.some(({ baseline }) => hasFreeText(baseline.result, scoring));
  const judges = touched.some(({ baseline }) => mayNeedJudge(baseline.result, scoring)) ? setup.judges : [];
  const models = [...live.flatMap(modelsOf), ...newModels];
  const reason = obstacleTo(setup, touched, changes);
  const candidate: StudyCandidate = {
    name: "workflow",
    judge: judgeIfAny(judges, models, options.families, hasText)?.model ?? null,
    crossHarness: touched.some(({ baseline }) =>
      baseline.calls.some((call) =>
        crossesHarness(call, modelsOf(targetFor(live, call) ?? {})[0] ?? reachable(call.options.model, context.models)),
      ),
    ),
    blocked: reason ? { kind: "untestable", reason } : undefined,
  };
  const swaps = Object.fromEntries(moves.map((move) => [move.step, move.candidate]));
  const isToday = ({ older }: Source): boolean => !older;
  const subject = {
    kind: "workflow" as const,
    swaps,
    guard,
    steps: live.map(({ step }) => step),
    share: touched.filter(isToday).length / (setup.sources.filter(isToday).length || 1),
    script: script && {
      path: script.path,
      isSwap: isSwap && broken.size === 0,
      changedSteps: overProbes(({ changedSteps }) => changedSteps),
      probedSteps: overProbes(({ rows }) => rows.flatMap(({ step }) => step ?? [])),
    },
  };
  const targetsOf = (side: Side, source: Source): Target[] =>
    live
      .filter((target) => script || source.baseline.calls.some((call) => targetFor([target], call)))
      .map((target) => ("candidate" in side ? target : { step: target.step, from: target.from }));
  const planned = plannedStudy(setup, {
    ...scoring,
    study: {
      id: `workflow ${canonicalJson(swaps)}`,
      subject,
      cases,
      options: change.options,
      unseen: unseenIn(setup, [
        ...subject.steps,
        ...(newModels.length > 0 ? (subject.script?.changedSteps ?? []) : []),
      ]),
      candidates: [candidate],
      rules,
      perRun: perRunToday(context, touched),
      steps: steps.map(({ study }) => study),
    },
    steps: steps.map((step) => ({ ...step, optional: !guard })),
    hasText,
    workOf(side, { case: one, trial }) {
      const { source } = itemOf(one);
      if ("candidate" in side || !script) return { source, trial, script, live: targetsOf(side, source) };
      // An app's control runs today's code too, so it would share a fault that shows on the recorded answers.
      if (source.baseline.app && outcomeOf(source) !== "pass") return { source, trial, live: [] };
      return { source, trial, live: probeOf(source).replaced.map(({ index }) => ({ callIndex: index })) };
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
  if (script) return allowing(added, planned);
  const swapped = [...callsByStep(setup.sources).values()].flat().filter(({ call }) => targetFor(live, call));
  return withChallenges(setup, planned, swapped, (side, call) => {
    const { step: _step, from: _from, ...candidate } = targetFor(live, call) as Move["target"];
    return "candidate" in side ? candidate : {};
  });
}

/** A field that is `added` to the result takes nothing away from it, so it is a note. */
function allowing(added: (result: unknown) => string[], planned: PlannedStudy): PlannedStudy {
  return {
    ...planned,
    scorer(rules) {
      const scorers = new Map<string, TrialScorer>();
      return async (answered, terms) => {
        const names = added(answered.answer);
        const score = scorers.get(`${names}`) ?? planned.scorer({ ...rules, fields: ignoring(names, rules.fields) });
        scorers.set(`${names}`, score);
        const { trial, receipts } = await score(answered, terms);
        const notes = names.map((name) => `the result has a new field, ${name}, which is not compared`);
        return { trial: { ...trial, notes: [...trial.notes, ...notes] }, receipts };
      };
    },
  };
}

function ignoring(names: string[], fields: Fields | undefined): Fields {
  return { ...fields, ...Object.fromEntries(names.map((name) => [name, field.ignore()])) };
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
  const live = moves.map(({ target }) => target);
  const unfit = sources.flatMap(({ name, baseline }) => {
    const why = whyNoRerun(baseline, context.app);
    return why ? { name, why } : [];
  });
  const fit = sources.filter(({ baseline }) => !whyNoRerun(baseline, context.app));
  // An app's tools really run, and the recording tells where a swap falls.
  const probed = await pLimit(context.app?.concurrency ?? 1).map(fit, (source) =>
    probe({ ...rerunOf(context, { source, live, script }), ...(!script && { app: "recorded" }) }),
  );
  const probes = new Map(fit.map((source, at) => [source, probed[at] as Probe]));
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
    const why = sources.map(({ baseline }) => whyNoRerun(baseline, context.app)).find(Boolean);
    return why
      ? `no baseline that it touches can be rerun whole: ${why}`
      : "no baseline reaches its steps. Record a run that does.";
  }
  const showsOutcome = ({ baseline }: Source): boolean =>
    baseline.result !== null || (context.check !== undefined && baseline.calls.some(({ wrote }) => wrote));
  return changes && !touched.some(showsOutcome) ? NO_OUTCOME : undefined;
}
