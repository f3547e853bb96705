import { expect, test } from "vitest";
import { snapshot, worldExcerpt } from "../../src/agents/world.js";

test("a snapshot holds sets, maps and fields, survives a cycle and calls no getter", () => {
  class Shop {
    stock = new Map([["milk", new Set([1n])]]);
    opened = new Date(0);
    self = this;
  }
  const world = Object.defineProperty(new Shop(), "till", { enumerable: true, get: () => expect.unreachable() });
  expect(snapshot(world)).toEqual({ stock: { milk: ["1"] }, opened: "1970-01-01T00:00:00.000Z", self: "[…]" });
});

test("a snapshot has no credential", () => {
  const world = { db: { password: "tr0ub4dor-and-3" }, log: ["signed in with tr0ub4dor-and-3"] };
  expect(JSON.stringify(snapshot(world))).not.toContain("tr0ub4dor");
});

test("a large world keeps the row that changed", () => {
  const rows = Array.from({ length: 1000 }, (_, id) => ({ id, paid: false }));
  const before = { name: "shop", rows };
  const after = { name: "shop", rows: rows.with(500, { id: 500, paid: true }) };
  expect(worldExcerpt({ before, after }, 500)).toMatchObject({
    before: { rows: [{ id: 500, paid: false }, "[… 999 unchanged items …]"] },
    after: { rows: [{ id: 500, paid: true }, "[… 999 unchanged items …]"] },
  });
});
