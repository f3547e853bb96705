import { groupBy } from "../data/group-by.js";
import type { Receipt } from "../model/money/receipt.js";
import { purchases, totalUsd } from "../verdict/purchases.js";
import type { Spend } from "./report.js";

const DAY_MS = 86_400_000;

/** What some receipts come to. Every purchase counts, even of an answer that another suite bought too. */
export function spendOf(receipts: Receipt[]): Spend {
  const reused = distinctOf(receipts).filter(({ bought }) => !bought);
  const oldest = reused.reduce((first, { at }) => Math.min(first, Date.parse(at)), Date.now());
  return {
    ...purchases(receipts.filter(({ bought }) => bought)),
    reused: reused.length,
    oldestDays: reused.length > 0 ? Math.floor((Date.now() - oldest) / DAY_MS) : null,
  };
}

/** The USD that some answers cost, in this run or in the one that stored them; `null` if that is unknown for any. */
export function costOf(receipts: Receipt[]): number | null {
  const all = purchases(distinctOf(receipts));
  return all.unpriced > 0 ? null : totalUsd(all);
}

function distinctOf(receipts: Receipt[]): Receipt[] {
  return [...groupBy(receipts, ({ key }) => key).values()].map((same) => same.find(({ bought }) => bought) ?? same[0]);
}
