import { expect, test } from "vitest";
import { createBudget } from "../../src/model/money/budget.js";
import { runStudy } from "../../src/study/rounds/run-study.js";
import { generator } from "../random.js";
import { drawFrom, measure, pairsIn, ROWS } from "../verdict/real-models.js";
import { simulator } from "../verdict/simulation.js";
import { referencePath } from "./reference-data.js";

const pairs = pairsIn(referencePath("real-models/pass-rates"));

test.each([
  ["Up to 3 points", { comparable: [0.9, 1], "not-comparable": [0, 0.02], calls: [0, 125] }],
  ["10 to 15 points", { comparable: [0, 0.03] }],
  ["15 to 25 points", { comparable: [0, 0.005] }],
  ["Over 25 points", { comparable: [0, 0.005], calls: [0, 40] }],
])(
  "on 200 inputs, real models with a true gap of %s stay within %j",
  async (row, bounds) => {
    const random = generator(1);
    const found = await measure(
      simulator({ runStudy, createBudget }),
      drawFrom(pairs.filter(ROWS[row]), 200, random),
      2000,
      random,
    );
    for (const [name, [least, most]] of Object.entries(bounds)) {
      expect(found[name], name).toBeGreaterThanOrEqual(least);
      expect(found[name], name).toBeLessThanOrEqual(most);
    }
  },
  120_000,
);
