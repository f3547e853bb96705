import { posix } from "node:path";
import { groupBy } from "../data/group-by.js";
import { sum } from "../data/sum.js";
import { type Loosening, looseningSource } from "../scoring/loosening/loosening.js";
import { TODAYS_APP } from "../study/planning/changed-script.js";
import { tallyInputs } from "../verdict/by-input.js";
import { type BeforeAndAfter, isSaving } from "../verdict/cost.js";
import { type Cause, isPositive, type Verdict } from "../verdict/decision.js";
import { ran, type Tally } from "../verdict/trial.js";
import { count, duration, percent, perThousand, whole } from "./figures.js";
import type { CaseReport, Finding, Report, SuiteReport, WorkflowReport } from "./report.js";

const MOST_FOLDERS = 2;
const NOTABLE_CREDIT = 0.05;
const LIST = new Intl.ListFormat("en-GB");

/** What every rendering says of a run with `complete: false`. */
export const INCOMPLETE = "Incomplete run: some trials are missing, so do not act on this report.";

/** The heading of the column that `saving` fills. */
export const SAVING = "saves per 1,000 runs";

/** A verdict as it is printed. */
export const VERDICTS: Record<Verdict, string> = {
  comparable: "comparable",
  promising: "promising",
  "not-comparable": "not comparable",
  inconclusive: "inconclusive",
};

/** A verdict's sign, which tells it from the others without colour. */
export const SIGNS: Record<Verdict, string> = {
  comparable: "✓",
  promising: "◐",
  "not-comparable": "✗",
  inconclusive: "?",
};

/** The parts that are not empty, on one line. */
export function dotted(parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** `a, b and c` */
export function listOf(items: string[]): string {
  return LIST.format(items);
}

/** How the run ended, in a few words. A run with no problem may still hold verdicts against a candidate. */
export function status({ problems, complete, suites, agentSuites }: Report): string {
  if (problems.length > 0) return `Failed, with ${count(problems.length, "problem")}`;
  if (!complete) return "Incomplete";
  if (agentSuites.length > 0 || suites.some((suite) => !suite.dryRun)) return "Finished";
  return suites.length > 0 ? "Dry run" : "No verdicts";
}

/** `triage · 20 recorded runs in fixtures/triage` */
export function suiteTitle(suite: SuiteReport): string {
  return dotted([suite.name, recordedRuns(suite), suite.dryRun && "dry run"]);
}

/** `20 recorded runs in fixtures/triage` */
export function recordedRuns({ baselines, steps, workflow }: SuiteReport): string {
  const files = [...steps, ...(workflow ? [workflow] : [])].flatMap(({ cases }) =>
    cases.flatMap(({ file }) => file ?? []),
  );
  const folders = [...new Set(files.map(posix.dirname))].sort();
  const shown = folders.length > MOST_FOLDERS ? [...folders.slice(0, MOST_FOLDERS), "other folders"] : folders;
  return `${count(baselines, "recorded run")}${folders.length > 0 ? ` in ${listOf(shown)}` : ""}`;
}

/** A case's baseline, by its file's name where it has a file. A name that two folders share is a path already. */
export function fileName({ baseline, file }: Pick<CaseReport, "baseline" | "file">): string {
  return file === undefined ? baseline : baseline.includes("/") ? file : posix.basename(file);
}

/** `classify and extract on claude/haiku, and reply on codex/gpt-5.6-luna` */
export function swapList(swaps: [step: string, model: string][], preposition: "on" | "to"): string {
  return [...groupBy(swaps, ([, model]) => model)]
    .map(([model, own]) => `${listOf(own.map(([step]) => stepName(step)))} ${preposition} ${model}`)
    .join(", and ");
}

/** What a whole-workflow run changed. */
export function planName({ script, swaps }: WorkflowReport): string {
  const named = script === TODAYS_APP.path ? "today's app" : `script ${script}`;
  const changes = [script !== undefined && named, swapList(Object.entries(swaps), "on")];
  return changes.filter(Boolean).join(", ") || "unchanged";
}

/** A suite's whole-workflow runs under their headings, the plan on offer first. */
export function plans({ workflow, attempts }: SuiteReport): { heading: string; plan: WorkflowReport }[] {
  const tried = attempts.map((plan) => ({ heading: "Also tried", plan }));
  return workflow ? [{ heading: "Whole workflow", plan: workflow }, ...tried] : tried;
}

/** How to make each swap of the advice. */
export function actions({ plan }: SuiteReport): string[] {
  const alike = groupBy(plan?.swaps ?? [], ({ how }) => how);
  return [...alike].map(([how, swaps]) => `${listOf(swaps.map(({ step }) => stepName(step)))}: ${how}`);
}

/** What would settle all of some verdicts that lack inputs: `record about 40 more runs and raise casesPerStep`. */
export function moreInputs(causes: Cause[]): string {
  const open = causes.filter((cause) => cause.kind === "too-few-inputs");
  if (open.some(({ untried }) => untried)) return "set earlyStop: false, so that the other recorded inputs are tried";
  const mostOf = (end: "low" | "high"): number =>
    Math.max(0, ...open.map((one) => one.likelyRuns?.[end] ?? one.moreRuns ?? Infinity));
  const [low, high] = [mostOf("low"), mostOf("high")];
  const runs =
    high === Infinity ? "more runs" : `${low < high ? `${whole(low)} to` : "about"} ${count(high, "more run")}`;
  const remedies = [high > 0 && `record ${runs}`, open.some(({ capped }) => capped) && "raise casesPerStep"];
  return remedies.filter(Boolean).join(" and ");
}

/** A report in format 1 does not say which of its sentences matter most, so it is always given whole. */
export function isVerbose({ format }: Report, asked = false): boolean {
  return asked || format === 1;
}

/** The sentences under a verdict: all of them if `verbose`, and otherwise two at most. */
export function reasons({ why, explanation }: Finding, verbose: boolean): string[] {
  return verbose ? explanation : (why ?? explanation.slice(0, 2));
}

/** The inputs of a verdict, by their worst trial. A report in format 1 or 2 has only the trials. */
export function inputTally({ byInput, results }: Pick<Finding, "byInput" | "results">): Tally {
  const tried = results.filter(({ outcome }) => outcome !== "skipped");
  return byInput?.sample ?? tallyInputs(groupBy(tried, (trial) => trial.case).values());
}

/** `29/30`, of the inputs that were scored. A run that stopped because it was going badly has no rate to show, and nor has one with no score. */
export function passed(finding: Finding): string {
  const { stopped, passRate, controlScore } = finding;
  if (stopped) return "stopped";
  if (passRate && earnsPartCredit(finding))
    return `scored ${percent(passRate.rate)}${controlScore === undefined ? "" : ` vs ${percent(controlScore)}`}`;
  return outOf(inputTally(finding));
}

/** The inputs that `passed` leaves out. Without `verbose`, only if some of them did not pass. */
export function apart(finding: Finding, verbose: boolean): string[] {
  const inputs = inputTally(finding);
  const { others } = finding.byInput ?? {};
  const open = inputs.error + inputs.unscored + inputs.skipped;
  const why = open === inputs.unscored ? " unscored" : `: ${unsettled(inputs)}`;
  return [
    open > 0 && count(open, inputs.pass + inputs.fail > 0 ? "more input" : "input") + why,
    others && ran(others) > (verbose ? 0 : others.pass) && pickedInputs(others),
  ].filter((line) => typeof line === "string");
}

function pickedInputs(others: Tally): string {
  const outcomes = [`${whole(others.pass)} passed`, others.fail && `${whole(others.fail)} failed`, unsettled(others)];
  return `${count(ran(others), "more input")} picked for a check: ${outcomes.filter(Boolean).join(", ")}`;
}

/** How the control did: `passed 28/30 inputs`, or `scored 65%`. */
export function controlResult(finding: Pick<Finding, "control" | "controlScore" | "results" | "byInput">): string {
  const { control, controlScore, byInput } = finding;
  if (controlScore !== undefined && earnsPartCredit(finding)) return `scored ${percent(controlScore)}`;
  return control ? passedOf(byInput?.control ?? control, byInput ? "inputs" : "trials") : "";
}

/** Whether so much is earned by answers that are partly right that a count of passes would mislead. */
export function earnsPartCredit({ results }: Pick<Finding, "results">): boolean {
  const credit = sum(results.map(({ outcome, score }) => (outcome === "fail" ? (score ?? 0) : 0)));
  return credit > results.length * NOTABLE_CREDIT;
}

/** Passes over those that were scored. */
export function outOf(counts: Tally): string {
  const scored = counts.pass + counts.fail;
  return ran(counts) === 0 ? "none ran" : scored === 0 ? "n/a" : `${whole(counts.pass)}/${whole(scored)}`;
}

/** `passed 3/3 inputs (and 5 unscored)` */
export function passedOf(counts: Tally, noun: "inputs" | "trials"): string {
  if (counts.pass + counts.fail === 0) return `had no scored ${noun} (${unsettled(counts)})`;
  return `passed ${outOf(counts)} ${noun}${unsettled(counts) && ` (and ${unsettled(counts)})`}`;
}

/** `$25.00 (81%)`, for 1,000 runs. A candidate that does not hold saves nothing, however cheap it is. */
export function saving({ verdict, cost }: Finding): string {
  const { baseline, delta, low = delta, crossHarness } = cost;
  if (!isPositive(verdict)) return "";
  if (delta === null) return "unknown";
  if (delta === 0) return "nothing";
  const across = crossHarness ? " across harnesses" : "";
  if (isSaving(cost)) return `${perThousand(-delta)} (${percent(-delta / (baseline ?? 1))})${across}`;
  return low !== null && low > 0 ? `costs ${perThousand(delta)} more${across}` : "may be noise";
}

/** A table's cell away from its column: `passed 20/20`, but `stopped` alone. */
export function labelled(heading: string, cell: string): string {
  if (["", "stopped", "none ran"].includes(cell) || cell.startsWith("scored")) return cell;
  return `${heading}${heading === SAVING ? ":" : ""} ${cell}`;
}

/** The columns of a verdict's row, for where there is no table. */
export function figures(finding: Finding): string[] {
  const result = labelled("passed", passed(finding))
    .replace("passed n/a", "")
    .replace(/\/[\d,]+$/, "$& inputs");
  return [result, ...apart(finding, true), labelled(SAVING, saving(finding))];
}

/** The trials that neither passed nor failed: `2 errors, 1 unscored`. */
export function unsettled({ error, unscored, skipped }: Tally): string {
  return [
    error && count(error, "error"),
    unscored && `${whole(unscored)} unscored`,
    skipped && `${whole(skipped)} skipped`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** `4 points behind the recorded model (between 1 and 9), on 45 inputs`. Format 1 has only a pass rate. */
export function gapLine(finding: Finding): string {
  const { gap, inputs = 0, passRate: rate } = finding;
  const tried = ran(inputTally(finding));
  if (!gap)
    return rate ? `pass rate ${percent(rate.rate)} (between ${percent(rate.low)} and ${percent(rate.high)})` : "";
  const [estimate, low, high] = [gap.estimate, gap.low, gap.high].map((share) => percent(share).replace("%", ""));
  return `${estimate} points behind the recorded model (between ${low} and ${high}), on ${tried > inputs ? `${whole(inputs)} of the ${count(tried, "input")}` : count(inputs, "input")}`;
}

/** The figures that have no column of their own. */
export function facts(finding: Finding | WorkflowReport): string[] {
  const { trials, stopped, passHatK, control, uncontrolled, answered, byInput: { others } = {} } = finding;
  const isRepeated = ran(trials) > ran(inputTally(finding)) + (others ? ran(others) : 0);
  const live = "liveSteps" in finding ? finding.liveSteps.join(", ") : "";
  return [
    stopped ? `${whole(trials.pass)} passed and ${whole(trials.fail)} failed before the stop` : "",
    !stopped && (isRepeated || trials.skipped) ? `counted by trial, it ${passedOf(trials, "trials")}` : "",
    control ? `the recorded model, asked again, ${controlResult(finding)}` : "",
    uncontrolled && !finding.why ? "the recorded model was not asked again" : "",
    passHatK && passHatK.k > 1
      ? `of the inputs tried ${passHatK.k} times, ${percent(passHatK.value)} always passed`
      : "",
    known("cost of 1,000 runs", finding.cost, perThousand),
    known("tokens a run", finding.tokens, whole),
    known("time a run", finding.latencyMs, duration),
    live && `ran live: ${live}`,
    answered
      ? `answered ${answered.by.length > 0 ? `by ${answered.by.join(", ")} ` : ""}${answered.from === answered.to ? `on ${answered.to}` : `from ${answered.from} to ${answered.to}`}`
      : "",
  ].filter(Boolean);
}

/** `fields: { review: { confidence: field.ignore() } }` */
export function fieldsSource(owner: string, loosened: Loosening[]): string {
  const key = /^[A-Za-z_$][\w$]*$/.test(owner) ? owner : JSON.stringify(owner);
  return `fields: { ${key}: { ${loosened.map(looseningSource).join(", ")} } }`;
}

function stepName(step: string): string {
  return step === "*" ? "every step" : step;
}

function known(name: string, { baseline, candidate }: BeforeAndAfter, format: (figure: number) => string): string {
  if (candidate === null) return "";
  return `${name} ${baseline === null ? "unknown" : format(baseline)} → ${format(candidate)}`;
}
