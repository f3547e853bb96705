/** Holds an answer back until its turn, then settles as the answer did. */
export type Settle = <T>(rank: number, answer: Promise<T>) => Promise<T>;

interface HeldBack {
  rank: number;
  release?(): void;
}

/**
 * Lets answers through one at a time, lowest rank first, and gives the script a turn of the event loop after each.
 * Ranked by recorded settlement, that reproduces a run's indexes, default labels and result.
 * With `waitForSlow`, an answer that has not come yet holds up those of a higher rank.
 */
export function settlementOrder(waitForSlow = true): Settle {
  const held = new Set<HeldBack>();
  let scheduled = false;

  function releaseNext(): void {
    scheduled = false;
    let next: HeldBack | undefined;
    for (const one of held) if ((waitForSlow || one.release) && (!next || one.rank < next.rank)) next = one;
    if (!next?.release) return;
    held.delete(next);
    next.release();
    schedule();
  }

  function schedule(): void {
    if (!scheduled) setImmediate(releaseNext);
    scheduled = true;
  }

  return (rank, answer) =>
    new Promise((resolve) => {
      const one: HeldBack = { rank };
      held.add(one);
      const arrive = (): void => {
        one.release = () => resolve(answer);
        schedule();
      };
      answer.then(arrive, arrive);
    });
}
