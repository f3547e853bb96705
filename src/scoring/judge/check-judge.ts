import { groupBy } from "../../data/group-by.js";
import { canonicalJson, type Json, sha256 } from "../../data/json.js";
import type { Fields } from "../fields/field.js";
import { isFindings, isFreeText } from "../fields/has-free-text.js";
import { isLabel, itemPlace, rootPlace, type Shape } from "../fields/place.js";
import { type Node, visible, walk } from "../fields/walk.js";
import { wordDistance, wordsOf } from "../fields/words.js";
import { askPairs } from "../findings/ask-pairs.js";
import { castVote, type Order, type TextJudge } from "./judge.js";

/** How a judge did on answers that are known to be wrong. */
export interface JudgeCheck {
  shown: number;
  /** How many of them it let through. */
  passed: number;
  trusted: boolean;
}

/** A recorded input of the step. */
type CheckedInput = { task: string; reference: unknown } & Shape;

/** The parts of a reference that one kind of request would show to the judge. */
interface Exhibit {
  task: string;
  nodes: Node[];
}

/** Shows the judge a wrong answer. `wrong` gives what stands in place of a part of the reference. */
type JudgeProbe = (
  exhibit: Exhibit,
  wrong: (node: Node) => Json,
  judge: TextJudge,
  order: Order,
) => Promise<ProbeResult>;
type ProbeResult = "caught" | "passed" | "unusable";

/** Fluent, and about nothing that a task is likely to ask. */
const MADE_UP = [
  "The lighthouse keeper repainted the north stairs on Tuesday, so nothing else needs attention.",
  "Soak the barley overnight, then simmer it with two bay leaves until the regatta is over.",
  "The violin section should enter four bars later, because the glacier has moved since spring.",
];

/** The made-up answer comes second, so that a judge cannot earn trust on made-up answers alone if there are others. */
const PROBES = [
  { order: "reference-first", borrows: true },
  { order: "answer-first", borrows: false },
  { order: "answer-first", borrows: true },
] as const;

/**
 * Shows `judge` wrong answers to a step's inputs, one request each, until it has caught two or failed to catch two.
 * Text and the pairing of findings are checked apart. The order of `cases` does not matter.
 */
export async function checkJudge(
  cases: CheckedInput[],
  fields: Fields | undefined,
  judge: TextJudge,
): Promise<JudgeCheck> {
  const inputs = [...groupBy(cases, ({ task, reference }) => sha256(canonicalJson([task, reference])))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, [{ task, reference, schema, tools }]]) => ({
      task,
      nodes: [...walk(reference, rootPlace({ schema, tools, fields }), isFindings)],
    }));
  const exhibits = (keep: (node: Node) => boolean): Exhibit[] =>
    inputs.map(({ task, nodes }) => ({ task, nodes: nodes.filter(keep) })).filter(({ nodes }) => nodes.length > 0);
  const [texts, lists] = [exhibits(isFreeText), exhibits(isFindings)];
  // A step with neither reaches the judge only over a word's case or an optional property.
  const weighed = texts.length + lists.length > 0 ? texts : exhibits(({ place }) => place.field === "");

  const check = { shown: 0, passed: 0, trusted: weighed.length + lists.length > 0 };
  for (const [pool, probe] of [
    [weighed, probeText],
    [lists, probePairing],
  ] as const) {
    if (pool.length === 0 || !check.trusted) continue;
    const results = await examine(pool, probe, judge);
    check.shown += results.length;
    check.passed += results.filter((result) => result === "passed").length;
    check.trusted = results.filter((result) => result === "caught").length === 2;
  }
  return check;
}

async function examine(pool: Exhibit[], probe: JudgeProbe, judge: TextJudge): Promise<ProbeResult[]> {
  const results: ProbeResult[] = [];
  for (const [at, { order, borrows }] of PROBES.entries()) {
    const exhibit = pool[at % pool.length] as Exhibit;
    const other = borrows ? mostUnlike(exhibit, pool) : undefined;
    const borrowed = groupBy(other?.nodes ?? [], ({ place }) => place.field);
    const wrong = (node: Node): Json => {
      const part = borrowed.get(node.place.field)?.shift();
      return part ? shownOf(part) : madeUp(node, at);
    };
    results.push(await probe(exhibit, wrong, judge, order));
    if (results.length === 2 && results.filter((result) => result === "caught").length !== 1) break;
  }
  return results;
}

const probeText: JudgeProbe = async ({ task, nodes }, wrong, judge, order) => {
  const texts = nodes.map((node) => ({ path: node.place.path, reference: shownOf(node), answer: wrong(node) }));
  const { worse } = await castVote(task, texts, judge, { round: 1, order });
  return worse === null ? "unusable" : worse === "answer" ? "caught" : "passed";
};

const probePairing: JudgeProbe = async ({ task, nodes }, wrong, judge, order) => {
  const items = { reference: nodes.flatMap(shownOf), answer: nodes.flatMap(wrong) };
  const reply = await askPairs(task, items, judge, order);
  if ("problem" in reply) return "unusable";
  // Two inputs can rightly share a finding, such as a missing test.
  const paired = Math.max(
    ...(["reference", "answer"] as const).map((side) => new Set(reply.pairs.map((pair) => pair[side])).size),
  );
  return paired * 2 > Math.min(items.reference.length, items.answer.length) ? "passed" : "caught";
};

/**
 * The other reference that shares the fewest words with this one. It is known to be wrong here only if it also speaks
 * of something that its own task names and this task does not: "Looks good" and "No issues found" are both right.
 */
function mostUnlike(exhibit: Exhibit, pool: Exhibit[]): Exhibit | undefined {
  const wordsIn = ({ nodes }: Exhibit): Set<string> => wordsOf(nodes.flatMap(textsOf).join(" "));
  const [own, asked] = [wordsIn(exhibit), wordsOf(exhibit.task)];
  const isForeign = (word: string): boolean =>
    (word.length > 3 || /\d/.test(word)) && !own.has(word) && !asked.has(word);
  return pool
    .map((other) => ({ other, words: wordsIn(other) }))
    .map((entry) => ({ ...entry, distance: wordDistance(own, entry.words) }))
    .filter(({ distance }) => distance >= 0.6)
    .sort((a, b) => b.distance - a.distance)
    .find(({ other, words }) => [...wordsOf(other.task)].some((word) => words.has(word) && isForeign(word)))?.other;
}

function textsOf({ value, place }: Node): Json[] {
  const texts: Json[] = [];
  visible(value, place, (leaf) => texts.push(leaf.value));
  return texts;
}

function shownOf({ value, place }: Node): Json {
  return visible(value, place);
}

/** A value of the same form as a part of the reference, and with none of its content. */
function madeUp(node: Node, turn: number): Json {
  const text = MADE_UP[turn % MADE_UP.length] as string;
  if (isFindings(node) && Array.isArray(node.value))
    return node.value.map((value, at) => madeUp({ value, place: itemPlace(node.place, at) }, turn + at));
  const changed = visible(node.value, node.place, (leaf) => {
    if (typeof leaf.value === "boolean") return !leaf.value;
    if (isLabel(leaf.value, leaf.place)) return leaf.value;
    if (typeof leaf.value === "number") return leaf.value * 7 + 1000 + turn;
    return isFreeText(leaf) ? text : `lighthouse-${turn}`;
  });
  return canonicalJson(changed) === canonicalJson(shownOf(node)) ? text : changed;
}
