import { expect, test } from "vitest";
import { moreInputs } from "../../src/report/wording.js";
import { assess } from "../../src/verdict/assess.js";
import { withLikelyRuns } from "../../src/verdict/more-runs.js";
import { nextRound } from "../../src/verdict/next-round.js";
import { Trials } from "../../src/verdict/study.js";
import { generator } from "../random.js";
import { moreRunsChecker } from "./more-runs.js";

const { assessed, check } = moreRunsChecker({ nextRound, assess, withLikelyRuns, Trials });

test.each([
  [20, [], /^record about 9 more runs$/],
  [40, [3], /^record \d+ to \d+ more runs$/],
  [40, [3, 9, 20], /^record more runs/],
  [120, [9, 19, 29, 39, 49, 59], /^set earlyStop: false/],
])("of %i inputs with %j failing, the remedy is %s", (inputs, failing, remedy) => {
  const { cause } = assessed(Array.from({ length: inputs }, (_, at) => [!failing.includes(at), true]));
  expect(moreInputs([cause])).toMatch(remedy);
});

test("to record the upper end of a range settles most studies", () => {
  const { ranges, settled } = check(150, generator(1));
  expect(ranges).toBeGreaterThan(4);
  expect(settled / ranges).toBeGreaterThan(0.75);
});
