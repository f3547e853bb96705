// A simulated reviewer whose findings are reworded, split and a line or two off, and a simulated judge for them.
import { generator } from "../random.js";

const text = { type: "string" };
const finding = {
  type: "object",
  properties: { file: text, line: { type: "integer" }, message: text },
  required: ["file", "line", "message"],
};
export const REVIEW = {
  type: "object",
  properties: { reportFile: text, findings: { type: "array", items: finding } },
  required: ["reportFile", "findings"],
};

const WORDINGS = ["There is a fault here:", "This goes wrong because of", "Take care of", "I found"];
const defectIn = (item) => /defect \d+-\d+/.exec(item)?.[0];

/** `sim/sloppy`, and any model that is told to skim, finds only half of the defects. */
export function reviewer(seed) {
  const random = generator(seed);
  const pick = (count) => Math.floor(random() * count);
  return (prompt, { label, model }) => {
    if (label === "judge") return pairsIn(prompt);
    const n = Number(/\d+/.exec(prompt)[0]);
    const defects = model === "sim/sloppy" || prompt.startsWith("Skim") ? [0, 2] : [0, 1, 2, 3];
    const findings = defects.flatMap((at) =>
      Array.from({ length: random() < 0.15 ? 2 : 1 }, () => ({
        file: `src/part-${at}.ts`,
        line: 20 * at + n + pick(3),
        message: `${WORDINGS[pick(4)]} defect ${n}-${at}`,
      })),
    );
    return { reportFile: `reports/${pick(1e9).toString(36)}.md`, findings };
  };
}

function pairsIn(prompt) {
  const itemsOf = (side) => [...prompt.matchAll(new RegExp(`<${side}(\\d+)>([^<]*)</${side}\\1>`, "g"))];
  if (itemsOf("A").length === 0) return { reason: "Both serve.", verdict: "equivalent" };
  const pairs = itemsOf("A").flatMap(([, a, first]) =>
    itemsOf("B").flatMap(([, b, second]) =>
      defectIn(first) && defectIn(first) === defectIn(second) ? { a: +a, b: +b } : [],
    ),
  );
  return { pairs };
}
