import { expect, test } from "vitest";
import { FAMILIES, PRICES } from "../simulated.js";
import { projectWith } from "./project.js";

test("free text with no judge fails the run even when its answers are stored", async () => {
  const project = await projectWith();
  const options = { steps: ["reply"], candidates: ["sim/wordy"], confirm: false, gate: false };
  await project.run({ ...options, judge: "sim/judge" });
  const { finding, calls, problems } = await project.run(options);
  expect([finding.cause, calls, problems.length]).toEqual([{ kind: "no-judge" }, [], 1]);
});

test("a plan that uses the maker of every judge gives way to the best one that can be judged", async () => {
  const options = {
    candidates: ["sim/sloppy", "sim/wordy"],
    prices: { ...PRICES, "sim/other": PRICES["sim/judge"] },
    families: { ...FAMILIES, sloppy: "b", wordy: "c", other: "c" },
  };
  const project = await projectWith();
  const { suite } = await project.run({ ...options, judge: ["sim/judge", "sim/other"] });
  expect(suite.workflow).toMatchObject({
    verdict: "promising",
    swaps: { classify: "sim/wordy", extract: "sim/wordy", reply: "sim/wordy" },
  });

  const third = await project.run({ ...options, families: { ...options.families, judge: "d" }, judge: "sim/judge" });
  expect(third.suite.workflow.swaps).toEqual({ classify: "sim/sloppy", extract: "sim/wordy", reply: "sim/wordy" });
});
