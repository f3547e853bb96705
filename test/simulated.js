// A simulated workflow and simulated models, for tests and benchmarks. It imports nothing of the product.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export const SCRIPT = `export const meta = { name: "triage", description: "Triage a ticket", model: "sim/big" };
const shape = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const { kind } = await agent("Classify ticket " + args.n, { label: "classify", schema: shape({ kind: { enum: ["bug", "billing"] } }) });
const { amount } = await agent("Extract from ticket " + args.n, { label: "extract", schema: shape({ amount: { type: "number" } }) });
const reply = await agent("Reply to " + kind + " " + args.n + " about " + amount, { label: "reply" });
return { kind, amount, reply };
`;

export const PRICES = {
  "sim/big": { input: 10, output: 10 },
  "sim/small": { input: 1, output: 1 },
  "sim/sloppy": { input: 0.5, output: 0.5 },
  "sim/wordy": { input: 2, output: 2 },
  "sim/judge": { input: 5, output: 5 },
};
export const FAMILIES = { big: "a", small: "a", sloppy: "a", wordy: "a", judge: "b" };
export const USAGE = { input: 900, output: 100, cacheRead: 0, cacheWrite: 0, total: 1000, cost: 0 };

/** `sloppy` gets amounts and replies wrong, `wordy` words replies its own way, and the judge wants thanks for the right ticket. */
export function answer(prompt, { label, model }) {
  if (label === "judge") {
    const [a, b] = ["A", "B"].map((side) => prompt.split(`<answer_${side}>`)[1].split("</answer")[0]);
    const rude = a.includes("Go away") ? "A" : b.includes("Go away") && "B";
    if (rude) return { reason: "It is rude.", verdict: `${rude}_is_worse` };
    const n = /\d+/.exec(prompt.split("<task>")[1])?.[0];
    const [first, second] = [a, b].map((text) => /thank/i.test(text) && (/\d+/.exec(text)?.[0] ?? n) === n);
    if (first === second) return { reason: "Both serve.", verdict: "equivalent" };
    return { reason: "It is off the subject.", verdict: first ? "B_is_worse" : "A_is_worse" };
  }
  const n = Number(/\d+/.exec(prompt)?.[0]);
  if (label === "classify") return { kind: n % 2 ? "bug" : "billing" };
  if (label === "extract") return { amount: model === "sim/sloppy" ? n : n * 10 };
  if (model === "sim/sloppy") return "Go away now";
  return `${model === "sim/wordy" ? "Many thanks" : "Thanks"} for this: ${prompt}`;
}

/** A runner that notes each call in `calls` and in the file `log`. `change` may give another answer, or throw. */
export function simulated({ change, log, delayMs, ...traits } = {}) {
  const calls = [];
  const run = async (prompt, options) => {
    calls.push({ prompt, ...options });
    if (log) appendFileSync(log, `${JSON.stringify({ model: options.model, label: options.label, prompt })}\n`);
    if (delayMs) await sleep(delayMs, undefined, { signal: options.signal });
    options.onUsage?.(USAGE);
    return (await change?.(prompt, options)) ?? answer(prompt, options);
  };
  return { id: "simulated", tools: false, ...traits, run, calls };
}
