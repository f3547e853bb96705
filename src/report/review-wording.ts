import type { Assessment } from "../verdict/assess.js";
import { isPositive } from "../verdict/decision.js";
import { count, percent, perThousand, whole } from "./figures.js";
import type { Finding, SuiteReport } from "./report.js";

const COMMAND = "npx agentprism-evals review";

/** Why a candidate awaits a review. It holds figures alone, so it may be posted. */
export function toReviewLine({ unruled = 0 }: Assessment): string {
  return `it may be no worse: rule on ${count(unruled, "difference")} with ${COMMAND}`;
}

/** What rulings and known answers have shown, in figures alone. */
export function truthLines({ accuracy, rulings, better }: Assessment): string[] {
  const lead = better ? "it is better than the recorded model: " : "";
  const lines = [
    accuracy &&
      `its accuracy is ${percent(accuracy.candidate)} and the recorded model's ${percent(accuracy.recorded)}, on ${count(accuracy.inputs, "known answer")}`,
    rulings &&
      `of ${count(rulings.inputs, "ruled difference")}, it is wrong in ${whole(rulings.candidateWrong)} and the recording in ${whole(rulings.recordedWrong)}`,
  ];
  return lines.flatMap((line) => line ?? []).map((line, at) => (at === 0 ? lead + line : line));
}

/** What a verdict against a candidate has not shown. */
export function unruledLines({ verdict, cause, unruled }: Assessment): string[] {
  if (!unruled || isPositive(verdict) || cause?.kind === "to-review") return [];
  return [
    `${count(unruled, "difference")} from the recording counted against it with no ruling: if it may be right, run ${COMMAND}`,
  ];
}

/** The sentence that ends the advice while a review could unlock a saving. `studies` holds the findings of each. */
export function reviewAdvice(studies: Finding[][]): string {
  const savingOf = ({ cost }: Finding): number => Math.max(0, -(cost.delta ?? 0));
  const most = (findings: Finding[]): number => Math.max(0, ...findings.map(savingOf));
  const isOpen = ({ cause, choice }: Finding): boolean => (cause ?? choice?.cause)?.kind === "to-review";
  const open = studies.flat().filter(isOpen);
  if (open.length === 0) return "";
  const ids = open.flatMap(({ results }) =>
    results.flatMap((one) => (one.outcome === "fail" && one.review?.difference) || []),
  );
  const differences = Math.max(new Set(ids).size, ...open.map(({ unruled = 0 }) => unruled));
  const held = (own: Finding[]): Finding[] => own.filter((one) => isPositive(one.verdict) && !isOpen(one));
  const stake = studies.reduce((all, own) => all + Math.max(0, most(own.filter(isOpen)) - most(held(own))), 0);
  const worth = stake > 0 ? `, which could unlock a saving of ${perThousand(stake)} per 1,000 runs` : "";
  return ` Some answers differ from the recording, and may be no worse: run ${COMMAND} to rule on ${count(differences, "difference")}${worth}.`;
}

/** How often a judge's stored view of an answer was also a person's. */
export function agreementOf(results: Finding["results"]): SuiteReport["judges"][number]["person"] {
  const both = results.filter(
    ({ review, judgement }) =>
      review?.by === "ruling" && judgement && ["pass", "fail"].includes(review.compared?.outcome ?? ""),
  );
  const agreed = both.filter(
    ({ outcome, ownScore, review }) => (ownScore ? "pass" : outcome) === review?.compared?.outcome,
  );
  return both.length > 0 ? { ruled: both.length, agreed: agreed.length } : undefined;
}
