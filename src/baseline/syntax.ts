import type { AnyNode } from "acorn";
import { isRecord } from "../data/json.js";

/** Calls `enter` on every node under `node` before its children, and `leave` after them. */
export function walk(node: AnyNode, enter: (node: AnyNode) => void, leave?: (node: AnyNode) => void): void {
  enter(node);
  for (const child of Object.values(node).flat()) {
    if (isRecord(child) && typeof child.type === "string") walk(child as unknown as AnyNode, enter, leave);
  }
  leave?.(node);
}
