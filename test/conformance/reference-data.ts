import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../../shared", import.meta.url));
if (!existsSync(root)) throw new Error(`The conformance tests need the reference data in ${root}, which is missing.`);

export const referencePath = (name) => join(root, name);
export const readJson = (name) => JSON.parse(readFileSync(referencePath(name), "utf8"));
export const readJsonLines = (name) =>
  readFileSync(referencePath(name), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
