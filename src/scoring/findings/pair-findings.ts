import type { Json } from "../../data/json.js";
import type { FindingLists, ItemPair } from "../fields/comparison.js";
import { itemsToPair } from "../fields/finding-lists.js";
import { itemPlace } from "../fields/place.js";
import { visible } from "../fields/walk.js";
import { bothOrders, type TextJudge } from "../judge/judge.js";
import { askPairs } from "./ask-pairs.js";

/** Whether a judge could find a pair that is not known yet. */
export function mayPair(list: FindingLists): boolean {
  return Object.values(itemsToPair(list)).every(({ length }) => length > 0);
}

/**
 * The pairs that `judge` finds in both orders, for each of an answer's lists. All the lists go in one request for
 * each order, and a pair across two lists is dropped.
 */
export async function pairFindings(
  task: string,
  lists: FindingLists[],
  judge: TextJudge,
): Promise<{ pairs: Map<FindingLists, ItemPair[]> } | { problem: string }> {
  const open = lists.filter(mayPair);
  const itemsOf = (side: "reference" | "answer"): { list: FindingLists; at: number; shown: Json }[] =>
    open.flatMap((list) =>
      itemsToPair(list)[side].map((at) => {
        const item = visible(list[side][at] ?? null, itemPlace(list.place, at));
        return { list, at, shown: open.length > 1 ? { [list.place.path]: item } : item };
      }),
    );
  const [references, answers] = [itemsOf("reference"), itemsOf("answer")];
  const items = { reference: references.map(({ shown }) => shown), answer: answers.map(({ shown }) => shown) };

  const [first, second] = await bothOrders((order) => askPairs(task, items, judge, order));
  if ("problem" in first) return first;
  if ("problem" in second) return second;
  const keyOf = ({ reference, answer }: ItemPair): string => `${reference} ${answer}`;
  const confirmed = new Set(second.pairs.map(keyOf));
  const pairs = new Map(open.map((list) => [list, [] as ItemPair[]]));
  for (const pair of first.pairs) {
    const [reference, answer] = [references[pair.reference], answers[pair.answer]];
    // Deleting it keeps a pair that the judge repeats from counting twice.
    if (confirmed.delete(keyOf(pair)) && reference && reference.list === answer?.list)
      pairs.get(reference.list)?.push({ reference: reference.at, answer: answer.at });
  }
  return { pairs };
}
