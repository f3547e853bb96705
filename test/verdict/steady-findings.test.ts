import { expect, test } from "vitest";
import { sideOf } from "../../src/verdict/comparison.js";
import { isPositive } from "../../src/verdict/decision.js";
import { nextRound } from "../../src/verdict/next-round.js";
import { Trials } from "../../src/verdict/study.js";
import { generator } from "../random.js";

const candidate = { name: "small", judge: null };
const cases = Array.from({ length: 150 }, (_, at) => ({
  id: `${at}`,
  baseline: `${at}`,
  input: `${at}`,
  recorded: {},
  outcomes: [],
}));
const rules = { margin: 0.1, earlyStop: true, control: true };
const study = { id: "review", subject: { kind: "step" }, cases, candidates: [candidate], rules };

function scored(reference, answer) {
  const items = reference.map((finding) => ({ credit: Number(answer.includes(finding)), labels: [] }));
  const score = (2 * items.filter(({ credit }) => credit).length) / (reference.length + answer.length);
  return { outcome: score < 1 ? "fail" : "pass", score, fault: "findings", findings: [{ field: "", path: "", items }] };
}

/** A simulated review has one finding that is always made, by the candidate with the chance `kept`, and ten that come and go. */
function verdictOn(kept, seed) {
  const random = generator(seed);
  const review = (chance) => [...Array(11).keys()].filter((at) => random() < (at === 0 ? chance : 0.6));
  const [answers, trials] = [new Map(), new Trials()];
  const answerOf = (role, id, trial) => {
    const key = `${role} ${id} ${trial}`;
    if (!answers.has(key)) answers.set(key, review(role === "candidate" ? kept : 1));
    return answers.get(key);
  };
  for (;;) {
    const { round, verdict } = nextRound(study, candidate, trials);
    if (!round) return verdict;
    for (const { case: one, trial } of round.slots) {
      const reference = answerOf(round.self ? "control" : "recording", one.id, 1);
      const score = scored(reference, answerOf(round.role, one.id, trial));
      trials.add(sideOf(candidate, round.role, round.self), { case: one.id, trial, ...score });
    }
  }
}

const positives = (kept) => Array.from({ length: 30 }, (_, seed) => verdictOn(kept, seed)).filter(isPositive).length;

test("a lone steady finding with no label cannot be dropped half of the time", () => {
  expect(positives(0.5)).toBeLessThanOrEqual(3);
  expect(positives(1)).toBeGreaterThanOrEqual(27);
});
