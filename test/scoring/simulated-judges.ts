import { vi } from "vitest";

const itemsOf = (prompt, letter) =>
  [...prompt.matchAll(new RegExp(`<${letter}(\\d+)>(.*?)</${letter}\\1>`, "gs"))].map((match) => match[2]);
const between = (prompt, tag) => prompt.match(new RegExp(`<${tag}>\\n(.*)\\n</${tag}>`, "s"))[1];

/** A simulated judge that pairs the items for which `same` holds, and gives `verdict` on text. */
export function pairingJudge(same, verdict = (_texts) => "equivalent") {
  const ask = vi.fn(async ({ prompt, schema }) => {
    if (!schema.properties.pairs) {
      const [task, a, b] = ["task", "answer_A", "answer_B"].map((tag) => between(prompt, tag));
      return { reason: "", verdict: verdict({ task, a, b }) };
    }
    const pairs = itemsOf(prompt, "A").flatMap((left, a) =>
      itemsOf(prompt, "B").flatMap((right, b) => (same(left, right) ? [{ a: a + 1, b: b + 1 }] : [])),
    );
    return { pairs };
  });
  return { model: "judge", ask };
}

/** Whether two simulated findings name the same bug, as `bug7`. */
export const sameBug = (a, b) => (a.match(/bug\d+/g) ?? []).some((bug) => b.match(/bug\d+/g)?.includes(bug));
