import { callsByStep, casesAmong, type SourceCall } from "../../baseline/cases.js";
import { textsOf } from "../../baseline/script-facts.js";
import type { Source } from "../../baseline/source.js";
import { errorMessage } from "../../data/errors.js";
import { groupBy } from "../../data/group-by.js";
import type { Candidate } from "../../replay/candidate.js";
import { whyNoRerun } from "../../replay/obstacles.js";
import { checkFieldPaths } from "../../scoring/fields/check-field-paths.js";
import type { Gate } from "../../verdict/gate.js";
import { DEFAULT_MARGIN } from "../../verdict/rule.js";
import { isDryRun, isSet } from "../dry-run.js";
import type { Entry, Log, SuiteHeader } from "../log/log.js";
import { perRunToday } from "../money/pricing.js";
import { candidateName, candidateOf } from "../options.js";
import type { Setup } from "../setup.js";
import { rulingKey } from "../trials/difference.js";
import { partsOf } from "../trials/work.js";
import { checkChallenges } from "./challenges.js";
import { type ChangedScript, readChangedScript, TODAYS_APP } from "./changed-script.js";
import type { Move } from "./changed-steps.js";
import { type PlannedStudy, unknownStep } from "./planned-study.js";
import { placesOf } from "./step-places.js";
import { candidatesByName, stepStudies } from "./step-study.js";
import { asOfToday } from "./today.js";
import { type WorkflowChange, workflowStudy } from "./workflow-study.js";

/** All that a suite will try, known before any trial. */
export interface PlannedSuite {
  header: SuiteHeader;
  setup: Setup;
  studies: PlannedStudy[];
  /** The study of an app's guard. Planning it runs the app, so that waits until the suite itself runs. */
  appGuard?(log: Log): Promise<PlannedStudy>;
  /** The studies, and notes on them. */
  entries: Entry[];
  /** Whether the cheapest plan is to be tried once the steps have their verdicts. */
  confirms: boolean;
  /** The script that is to become the recorded one, if it passes. */
  accepts?: ChangedScript;
}

/** Loads a suite's baselines and lays out its studies. It calls no model, and runs no app. */
export async function planSuite(
  name: string,
  given: Pick<Setup, "context" | "options" | "judges" | "ownJudges">,
): Promise<PlannedSuite> {
  const { sources, options, script, today } = await loadToday(given.context, given.options);
  const context = withAppOf(given.context, sources, options);
  const { margin = DEFAULT_MARGIN, earlyStop = true, control = true, trials, casesPerStep, candidates = [] } = options;
  const gate = gateOf(options);
  const rules = {
    margin,
    earlyStop,
    control,
    trials,
    mostInputs: casesPerStep,
    gated: gate.on,
    ...(gate.level === "proven" && { proven: true }),
  };
  const setup: Setup = { ...given, context, options, sources, rules, dryRun: options.dryRun === true || isDryRun() };
  const steps = callsByStep(sources);
  checkFields(setup, steps, script);
  checkChallenges(setup);
  for (const step of Object.keys(options.expected ?? {}))
    if (step !== "$result" && !steps.has(step)) throw unknownStep("expected", step, steps);
  // `prune` keeps every ruling that was looked up, and a study that ends early does not reach them all.
  for (const one of [...sources.map((source) => ({ source })), ...[...steps.values()].flatMap(casesAmong)])
    context.rulingOf(rulingKey(one), { answer: null });
  const studies: PlannedStudy[] = [];
  for (const step of new Set(options.steps ?? steps.keys())) {
    const calls = steps.get(step);
    if (!calls) throw unknownStep("steps", step, steps);
    if (candidates.length > 0) studies.push(...(await stepStudies(setup, step, calls)));
  }

  const entries: Entry[] = [];
  const log: Log = (entry) => entries.push(entry);
  for (const [step, calls] of steps) {
    const names = [...new Set(calls.flatMap(({ call }) => call.unknownOptions ?? []))].join(", ");
    if (names)
      log({
        kind: "note",
        text: `${step}: agent() was given options that are not known, and are sent to no model: ${names}.`,
      });
  }
  const older = sources.filter((source) => source.older).length;
  if (older > 0)
    log({
      kind: "note",
      text: `${older} of ${sources.length} baselines are from before the workflow last changed. They lend their inputs where a request is unchanged, and costs are those of today's runs.`,
    });
  const carried = sources.flatMap(({ baseline }) => baseline.calls.filter(({ carriedOver }) => carriedOver)).length;
  if (carried > 0)
    log({
      kind: "note",
      text: `${carried} recorded answers were given to an earlier form of their request, and carried over when the script was accepted.`,
    });
  const change = await namedChange(setup, script, steps, log);
  const appGuard = change?.script === TODAYS_APP ? (later: Log) => workflowStudy(setup, change, later) : undefined;
  if (change && !appGuard) studies.push(await workflowStudy(setup, change, log));
  entries.push(...studies.map(({ study }): Entry => ({ kind: "study", study })));
  const baselines = sources.map(({ baseline }) => baseline);
  const header = {
    name,
    baselines: sources.length,
    margin,
    gate,
    cascades: options.cascades === true,
    dryRun: setup.dryRun,
    runCost: perRunToday(context, sources).cost,
    scripted: baselines.some(({ script }) => script !== undefined),
    app: baselines.some(({ app }) => app) ? context.app !== undefined : undefined,
    budget: context.statedBudget,
    places: placesOf(steps, context.root, today),
    recorded: { runs: runsOf(sources), workflows: options.workflows },
    candidates: [
      ...candidatesByName(setup),
      ...(change?.moves ?? []).map(({ candidate, target }): [string, Candidate] => [candidate, target]),
    ],
  };
  const accepts = isSet("AGENTPRISM_EVALS_ACCEPT") && !setup.dryRun ? script : undefined;
  return {
    header,
    setup,
    studies,
    appGuard,
    entries,
    accepts,
    confirms: !change && (header.scripted || !!context.app) && options.confirm !== false,
  };
}

/** A move of the step, or of one model's part of it, that a plan calls `step`. */
export function moveOf({ sources }: Setup, step: string, option: string | Candidate): Move {
  const parts = [...callsByStep(sources)].flatMap(([name, calls]) => partsOf(name, calls));
  const part = parts.find(({ name }) => name === step);
  const substitute = candidateOf(option);
  return {
    step,
    candidate: candidateName(substitute),
    target: { step: part?.step ?? step, from: part?.from, ...substitute },
  };
}

function runsOf(sources: Source[]): Record<string, string[]> {
  const fit = sources.filter(({ older, baseline }) => !older && !whyNoRerun(baseline));
  const byWorkflow = [...groupBy(fit, ({ baseline }) => baseline.workflow)];
  return Object.fromEntries(byWorkflow.map(([workflow, own]) => [workflow, own.flatMap(({ file }) => file ?? [])]));
}

function withAppOf(context: Setup["context"], sources: Source[], { dryRun }: Setup["options"]): Setup["context"] {
  const { app } = context;
  if (!app) return context;
  if (!sources.some(({ baseline }) => baseline.app))
    throw new Error('app is set, but no baseline is the run of an app. Make some with "agentprism-evals record".');
  const steps = new Set(sources.flatMap(({ baseline }) => baseline.calls.map(({ step }) => step)));
  return { ...context, app: { ...app, steps, isDryRun: app.isDryRun || dryRun === true } };
}

function gateOf({ gate, script, app, plan, candidates = [] }: Setup["options"]): Gate {
  if (gate !== undefined)
    return { on: gate !== false, reason: "as set", ...(typeof gate === "string" && { level: gate }) };
  if (script) return { on: true, reason: "the suite guards a script" };
  if (plan) return { on: true, reason: "a plan is named" };
  if (app && candidates.length === 0) return { on: true, reason: "the suite guards an app" };
  if (candidates.length > 1) return { on: false, reason: "several candidates are being compared" };
  return { on: true, reason: "there is one candidate" };
}

/** A `script` that only tells which recorded version is today's is no change, in a suite that tries models. */
async function loadToday(
  context: Setup["context"],
  options: Setup["options"],
): Promise<Pick<Setup, "sources" | "options"> & { today?: ChangedScript; script?: ChangedScript }> {
  const { baselines, requests, script: path, workflows, candidates, plan } = options;
  const recorded = await context.sources.find([baselines].flat(), requests);
  const today = path ? await readChangedScript({ root: context.root, sources: recorded }, path, workflows) : undefined;
  const { sources, named } = await asOfToday(context, recorded, today);
  if (options.app && !candidates?.length && !plan) return { sources, options, script: TODAYS_APP };
  if (!named) return { sources, options, today, script: today };
  if (!candidates?.length && !plan) return { sources: recorded, options, today, script: today };
  return { sources, options: { ...options, script: undefined }, today };
}

async function namedChange(
  setup: Setup,
  script: ChangedScript | undefined,
  steps: Map<string, unknown>,
  log: Log,
): Promise<WorkflowChange | undefined> {
  const { plan, steps: chosen = ["*"], candidates = [] } = setup.options;
  if (!plan && !script) return undefined;
  if (script === TODAYS_APP && setup.dryRun)
    log({
      kind: "note",
      text: "A dry run does not run the app, so it cannot tell what has changed or what that costs.",
    });
  for (const name of script?.asRecorded ?? [])
    log({ kind: "note", text: `The nested workflow ${name} ran as recorded. Give today's file in workflows.` });
  if (script && candidates.length > 0) {
    log({
      kind: "note",
      text: "The steps' verdicts are on the recorded prompts. To try a model on the new script, set plan.",
    });
  }
  const texts = textsOf({ script: script?.text, workflows: script?.workflows });
  const named = typeof plan === "string" ? chosen.map((step) => [step, plan] as const) : Object.entries(plan ?? {});
  const moves = named.map(([step, option]) => moveOf(setup, step, option));
  for (const { step } of moves.map(({ target }) => target))
    if (step !== "*" && !steps.has(step) && !texts.some((text) => text.includes(step)))
      throw unknownStep("plan", step, steps);
  return { moves, script };
}

/** Throws for an override in `fields` that could never apply. */
function checkFields({ options, sources }: Setup, steps: Map<string, SourceCall[]>, script?: ChangedScript): void {
  const texts = textsOf({ script: script?.text, workflows: script?.workflows });
  const isWritten = (path: string): boolean =>
    script === TODAYS_APP || texts.some((text) => text.includes(/\w*(?=\W*$)/.exec(path)?.[0] ?? path));
  for (const [owner, fields] of Object.entries(options.fields ?? {})) {
    const samples =
      owner === "$result"
        ? sources.map(({ baseline }) => ({ reference: baseline.result }))
        : steps.get(owner)?.map(({ call }) => ({ ...call.options, reference: call.result }));
    if (!samples) throw unknownStep("fields", owner, steps);
    try {
      // Today's script may add a field that no baseline has.
      const recorded = Object.entries(fields).filter(([path, rule]) => rule?.kind !== "ignore" || !isWritten(path));
      checkFieldPaths(Object.fromEntries(recorded), samples);
    } catch (cause) {
      throw new Error(`fields.${owner}: ${errorMessage(cause)}`, { cause });
    }
  }
}
