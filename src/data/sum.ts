/** Adds up some numbers, in the order given. */
export function sum(values: Iterable<number>): number {
  return [...values].reduce((total, value) => total + value, 0);
}
