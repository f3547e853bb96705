import { expect, test, vi } from "vitest";
import { driftNote } from "../../src/scoring/drift.js";

const embed = async (text) => ({ north: Float32Array.of(0, 2), east: [1, 0], northeast: [3, 4], zero: [0, 0] })[text];

test("an answer below the threshold gets a note", async () => {
  expect(await driftNote({ embed }, "east", "northeast")).toBe("drift: similarity 0.60 is below 0.8");
  expect(await driftNote({ embed, threshold: 0.5 }, "east", "northeast")).toBeUndefined();
  expect(await driftNote({ embed }, "north", "east")).toContain("0.00");
});

test("equal answers are not embedded", async () => {
  const spy = vi.fn(embed);
  expect(await driftNote({ embed: spy }, { a: 1, b: 2 }, { b: 2, a: 1 })).toBeUndefined();
  expect(spy).not.toHaveBeenCalled();
});

test("an embedding that fails or cannot be used is a note too", async () => {
  expect(await driftNote({ embed: () => Promise.reject(new Error("down")) }, "a", "b")).toBe(
    "drift not measured: down",
  );
  expect(await driftNote({ embed }, "east", "zero")).toContain("drift not measured");
});
