import { expect, test } from "vitest";
import { toPortable } from "../../src/data/folder.js";

test.each([
  ["/home/shop", "@"],
  ["Read /home/shop/a.ts and (/home/shop).", "Read @/a.ts and (@)."],
  ['"line\\n/home/shop"', '"line\\n@"'],
  ["/home/shop-2 /home/shopé /home/shop.git /mnt/home/shop", "/home/shop-2 /home/shopé /home/shop.git /mnt/home/shop"],
])("in %j only the folder itself is replaced", (text, expected) => {
  expect(toPortable(text, "/home/shop", "@")).toBe(expected);
});
