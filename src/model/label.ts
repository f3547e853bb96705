const COUNTER = /[\s#_-]{1,4}\d[\d./]*$/;

/** The two names that a label's step can have: its stem, and the stem with the next segment. */
export function stepNames(label: string): { stem: string; split: string } {
  const [head, next] = label.split(":", 2).map((segment) => segment.trim().replace(COUNTER, ""));
  const stem = head || label;
  return { stem, split: head && next ? `${head}:${next}` : stem };
}
