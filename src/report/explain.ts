import { shorten } from "../data/shorten.js";
import { type Assessment, inOrder } from "../verdict/assess.js";
import { type Comparison, meanOf } from "../verdict/comparison.js";
import { type Cause, isPositive } from "../verdict/decision.js";
import { failureGroups } from "../verdict/failure-groups.js";
import { casesWithin } from "../verdict/study.js";
import { pointsOf, ran, type Trial } from "../verdict/trial.js";
import { failureLines, findingsLines, largestFirst, noteLines } from "./explain-failures.js";
import { count, usd, whole } from "./figures.js";
import type { Finding } from "./report.js";
import { toReviewLine, truthLines, unruledLines } from "./review-wording.js";
import { shortLines, withGroups } from "./where-it-fails.js";
import { controlResult, fileName, inputTally, listOf, moreInputs } from "./wording.js";

const LONGEST_CAUSE = 300;

const LOOSE_FAULTS = {
  constant: "hardly varies, where the recorded model's does",
  high: "runs higher than the recorded model's",
  low: "runs lower than the recorded model's",
  noisier: "strays further from the recording than the recorded model's does",
};

const SCORING_REMEDIES: Record<NonNullable<Trial["cause"]>, string> = {
  "no-judge": "set judge, or give that text a rule in fields",
  "judge-split": "use a stronger judge, or say in rubric what matters",
  "judge-unusable": "use a stronger judge",
  "judge-untrusted": "use a stronger judge",
  "judge-unasked": "run once with the judge in reach",
  "unchecked-files": "set check, to score the files",
  "new-checkpoint": "record runs in which it is answered",
};

/** All that there is to say of a verdict, and the part of it that a decision turns on. */
export function explain(
  comparison: Comparison,
  assessment: Assessment,
): Pick<Finding, "explanation" | "why" | "failureGroups" | "controlScore"> {
  const { verdict, cause, choice, results, control, uncontrolled, setAside } = assessment;
  const [{ rules }, cases] = [comparison.study, casesWithin(comparison.study)];
  const lead = verdict !== "comparable" && cause ? causeLines(cause, comparison, assessment) : [];
  const picked =
    choice?.cause && verdict === "comparable"
      ? [
          `as the pick of ${choice.options} candidates it needs more evidence: ${choice.cause.kind === "too-few-inputs" ? moreInputs([choice.cause]) : causeLines(choice.cause, comparison, assessment)[0]}`,
        ]
      : [];
  const unasked = rules.byHand
    ? "run the same trials without model, under the same judge, as a control"
    : comparison.obstacles.control?.kind === "out-of-reach"
      ? `it is out of reach (${unstopped(comparison.obstacles.control.message)}). Map it to one in reach with models`
      : "control is off";
  const groups = failureGroups(comparison);
  const faults = withGroups(
    [...failureLines(results, cases), ...findingsLines(results, inOrder(comparison, "control"))],
    groups,
  );
  const limits = [
    ...challengeLines(assessment),
    ...(uncontrolled ? [`the recorded model was not asked again, and counts as never failing: ${unasked}`] : []),
    ...(setAside
      ? [
          `${count(setAside, "input")} set aside: a secret was redacted there, and the recorded model no longer gives its answer`,
        ]
      : []),
  ];
  const notes = noteLines(results);
  const proven = verdict === "comparable" ? [proof(assessment)] : [];
  const points = inOrder(comparison, "control").flatMap((trial) => pointsOf(trial) ?? []);
  const controlScore = points.length > 0 ? meanOf(points) : undefined;
  // A positive verdict needs this reason only where its count of passes seems to contradict it.
  const inputs = inputTally(assessment);
  const isExcused = control?.fail && inputs.fail >= rules.margin * ran(inputs);
  const excused = isExcused
    ? [`the recorded model fails too: asked again, it ${controlResult({ ...assessment, controlScore })}`]
    : [];
  const [truth, unruled] = [truthLines(assessment), unruledLines(assessment)];
  const reasons = isPositive(verdict)
    ? [...picked, ...truth, ...limits, ...notes, ...(truth.length > 0 ? [] : excused)]
    : [...truth, ...faults, ...limits, ...(faults.length > 0 ? notes : [])];
  const { subject } = comparison.study;
  const isNoted = subject.kind === "step" && comparison.study.cases.length === 0 && subject.untestable.length > 0;
  return {
    controlScore,
    failureGroups: groups.length > 0 ? groups : undefined,
    explanation: [...proven, ...picked, ...lead, ...truth, ...faults, ...unruled, ...limits, ...notes],
    why: isNoted
      ? ["none of its calls can be tested, and the notes say why"]
      : shortLines([...lead, ...reasons], groups),
  };
}

/** Why some trials were not run, and what to do about it. */
export function whyNotRun(cause: Cause): string {
  switch (cause.kind) {
    case "untestable":
      return cause.reason;
    case "no-judge":
      return "its answers are free text, and no judge is set, so nothing was bought. Set judge, or give that text a rule in fields";
    case "out-of-reach":
      return `a model that it needs is out of reach (${unstopped(cause.message)}). If that is a recorded model, map it to one in reach with models`;
    case "not-stored":
      return "the next round is not stored, and could not be bought. Run once with the keys set and VITEST_EVALS_REPLAY_MODE=auto";
    case "budget": {
      const wanted = [
        cause.usd > 0 && `about ${usd(cause.usd)}`,
        cause.unpriced > 0 && `${count(cause.unpriced, "call")} of unknown price`,
      ];
      return `the budget has no room for it: going on takes ${wanted.filter(Boolean).join(" and ")} more. Raise budget`;
    }
    default:
      return "no trial ran";
  }
}

/** How many challenges a candidate meets. */
export function challengeLines({ challenges }: Assessment): string[] {
  if (!challenges) return [];
  const { all, counted, met } = challenges;
  const [does, it] = all - counted === 1 ? ["does", "it"] : ["do", "them"];
  const rest =
    all > counted ? `; ${all - counted} more ${does} not count, since the recorded model does not meet ${it}` : "";
  return [`it meets ${met} of ${count(counted, "challenge")}${rest}`];
}

function proof({ inputs = 0, gap }: Assessment): string {
  return `on inputs like the ${whole(inputs)} tried, it is at most ${count(Math.max(0, Math.ceil((gap?.high ?? 1) * 1000) / 10), "point")} behind the recorded model`;
}

function causeLines(cause: Cause, comparison: Comparison, assessment: Assessment): string[] {
  const { verdict, inputs = 0, results } = assessment;
  const [{ rules }, cases] = [comparison.study, casesWithin(comparison.study)];
  const named = (ids: string[]): string => {
    const one = cases.find(({ id }) => id === ids[0]);
    const first = one && fileName(one);
    return ids.length > 1 ? `${first} and ${count(ids.length - 1, "other input")}` : `${first}`;
  };
  const these = inputs === 1 ? "this 1 input" : `these ${whole(inputs)} inputs`;
  switch (cause.kind) {
    case "too-few-inputs": {
      const remedy = moreInputs([cause]);
      if (verdict === "promising") return [`it holds on ${these}: ${remedy} to prove it for others`];
      return [`${these} cannot settle it: ${remedy}`];
    }
    case "too-close":
      return [
        `too close to call on ${these}: it is about ${count(Math.round(rules.margin * 100), "point")} behind, which is the limit that margin sets. Decide whether to change that`,
      ];
    case "to-review":
      return [toReviewLine(assessment)];
    case "passed-over":
      return [`unlikely to hold: to try the other ${count(cause.untried, "input")}, make it the only candidate`];
    case "challenge":
      return [
        `it fails ${named(cause.cases)}, which the recorded model meets${verdict === "inconclusive" ? ": add more such challenges" : ""}`,
      ];
    case "never-seen":
      return [
        `no recorded answer of ${cause.step} has ${listOf(cause.values.slice(0, 3))}, so a model that always says the same would pass: record runs that have it, or add challenges`,
      ];
    case "heavy-inputs":
      return [
        `it fails inputs that many of the calls have, such as ${named(cause.cases.slice(0, 1))}: counted by calls, it is ${count(Math.round(cause.gap * 100), "point")} behind`,
      ];
    case "rare-outcome":
      return [
        `it misses the outcome ${cause.outcome} in ${named(cause.cases)}, where the recorded model gives it` +
          (verdict === "inconclusive" ? ": record more runs with that outcome" : ""),
      ];
    case "looks-worse":
      return [`it looks worse, but the recorded model must answer too, and ${whyNotRun(cause.obstacle)}`];
    case "loose-value":
      return [
        `${verdict === "inconclusive" ? "it seems that" : "over all its answers,"} ${cause.field || "the answer"} ${LOOSE_FAULTS[cause.fault]}: if that does not matter, give it a rule in fields`,
      ];
    case "cannot-tell":
      return [
        `the test cannot tell: ${cause.field || "the answer"} is so noisy that another input's answer would do as well. Record runs that differ more, or give it a rule in fields`,
      ];
    case "lost-findings":
      return [
        `it ${verdict === "inconclusive" ? "seems to miss" : "misses"} findings ${cause.label ? `with ${cause.label}, which` : "that"} the recorded model nearly always repeats`,
      ];
    case "stale-baselines":
      return [
        `stale baselines: the recorded model now steadily gives another answer to ${named(cause.cases)}. Record them again`,
      ];
    case "control-differs":
      return [
        `asked again, the recorded model is less steady than it was in the recordings, as on ${named(cause.cases)}, so its mistakes excuse nothing. Ask it as production does: check its version, its settings and its tools`,
      ];
    case "control-breaks":
      return [
        `asked again, the recorded model broke in ${count(cause.trials, "trial")} (${cause.code}), ${comparison.study.recordedBreaks?.[cause.code] ? "more often than recorded calls did" : "as no recorded call did"}, so its failures excuse nothing. Ask it as production does: check its limit on tokens, its settings and its tools`,
      ];
    case "control-rejected":
      return [
        `your own judges or your check fail the recorded model too, on ${named(cause.cases)}, so they cannot vouch for a candidate. Mend them, or record runs that pass them`,
      ];
    case "noisy":
      return [
        `too noisy to tell: asked again, the recorded model itself gives ever new answers to ${named(cause.cases)}. Say in fields what may vary`,
      ];
    case "broken-script":
      return [`the workflow fails on ${named(cause.cases)} even with the recorded answers`];
    case "broken-inputs":
      return [
        `it fails every time on ${named(cause.cases)}, where the recorded workflow holds. If that is meant, accept it with agentprism-evals review`,
      ];
    case "errors-add-up":
      return [
        `each swap holds alone, but over all the swapped calls of a run they are about ${count(Math.round(cause.gap * 100), "point")} behind: ${verdict === "inconclusive" ? "record more runs, or " : ""}move fewer steps`,
      ];
    case "guarded":
      return [
        `a guard counts only the inputs that keep failing where the recorded workflow holds. To prove the margin, set gate: "proven"`,
      ];
    case "redacted":
      return [
        `${cause.outcome ? `every input with the outcome ${cause.outcome}` : "every input"} was changed by redaction: record runs that hold no real secret`,
      ];
    case "mixed-models":
      return [
        `${cause.model} answered as ${cause.ids.join(" and as ")}: name one version of it, or buy its answers afresh with VITEST_EVALS_REPLAY_MODE=record`,
      ];
    case "cut-prompt":
      return [
        `the server cut the prompt: it read ${whole(cause.read)} tokens of one recorded at ${whole(cause.recorded)}. Raise its context length, and buy the answers afresh with VITEST_EVALS_REPLAY_MODE=record`,
      ];
    case "never-reached":
      return [`no rerun reached ${cause.step}, so its model was never tried: record a run that does, or leave it out`];
    case "judge-unchecked":
      return [
        "its judge could not be checked on wrong answers: run once with the judge in reach and room in the budget",
      ];
    case "errors":
    case "unscored":
      return [...openLines(results, "trial"), ...openLines(inOrder(comparison, "control"), "control trial")];
    case "incomplete":
      return [
        results.length > 0
          ? "trials are missing: run the whole suite, with no filter"
          : "no trial ran: see the run's problems",
      ];
    default:
      return [whyNotRun(cause)];
  }
}

function openLines(trials: Trial[], noun: string): string[] {
  return (["error", "unscored"] as const).flatMap((outcome) => {
    const open = trials.filter((trial) => trial.outcome === outcome);
    const [{ reason: whole = "", cause } = {} as Partial<Trial>] =
      largestFirst(open, (one) => one.cause ?? one.code ?? "")[0] ?? [];
    const reason = unstopped(shorten(whole, LONGEST_CAUSE));
    if (open.length === 0) return [];
    if (outcome === "error")
      return [
        `${count(open.length, noun)} ended in an error (${reason}): mend that and run again, which buys only those`,
      ];
    return [
      `${count(open.length, noun)} unscored${cause ? ` (${reason}): ${SCORING_REMEDIES[cause]}` : `: ${reason}`}`,
    ];
  });
}

function unstopped(sentence: string): string {
  return sentence.replace(/\.$/, "");
}
