// A simulated support workflow on the providers' own runners, and the answers of a simulated provider to it.
export const SCRIPT = `export const meta = { name: "triage", description: "Triage a ticket", model: "anthropic/claude-opus-4-8" };
const schema = { type: "object", properties: { kind: { enum: ["bug", "billing"] } }, required: ["kind"] };
const { kind } = await agent("Classify ticket " + args.n, { label: "classify", schema });
const reply = await agent("Reply to ticket " + args.n + " about " + kind, { label: "reply" });
return { kind, reply };
`;

/** A program that records so many runs of the script, as the guide does. */
export const recorder = (runs) => `import { readFile } from "node:fs/promises";
import { anthropicRunner, recordBaseline, saveBaseline } from "agentprism-evals/core";
const script = await readFile("workflows/triage.js", "utf8");
for (let n = 1; n <= ${runs}; n++) {
  const baseline = await recordBaseline(script, { runner: anthropicRunner(), args: { n } });
  await saveBaseline("fixtures/triage/ticket-" + n + ".json", baseline);
}
`;

/** Cheaper models word a reply their own way, and the judge wants thanks for the right ticket. */
export function answer({ model, user, tools, results }) {
  const n = /ticket (\d+)/.exec(user)?.[1];
  if (user.includes("<answer_A>")) {
    const [a, b] = ["A", "B"].map((side) => user.split(`<answer_${side}>`)[1].split("</answer")[0]);
    const [first, second] = [a, b].map((text) => new RegExp(`thanks for ticket ${n}\\.`, "i").test(text));
    const verdict = first === second ? "equivalent" : first ? "B_is_worse" : "A_is_worse";
    return JSON.stringify({ reason: "It must name the ticket.", verdict });
  }
  if (tools && results.length === 0) return { calls: [["find_ticket", { n: Number(n) }]] };
  if (user.startsWith("Classify")) return JSON.stringify({ kind: n % 2 ? "bug" : "billing" });
  return `${/opus|gpt-4\.1$/.test(model) ? "Thanks" : "Many thanks"} for ticket ${n}. We are looking into it.`;
}
