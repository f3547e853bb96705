import { ACTIVE } from "../plain-text.js";

/** Browser code that draws one trial. It makes only elements and text nodes, so no answer is ever read as HTML. */
export const TRIAL_SCRIPT = String.raw`
const SIGNS = { pass: "✓", fail: "✗", error: "!", unscored: "?" };
const TONES = { pass: "comparable", fail: "not-comparable", error: "not-comparable", unscored: "inconclusive" };
const MOST_EDITS = 1000;

const plain = (text) => text.replaceAll("\r\n", "\n")
  .replace(${ACTIVE}, (character) => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const sorted = (_, value) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
const pretty = (value) => (typeof value === "string" ? value : JSON.stringify(value, sorted, 2));

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat(Infinity)) if (child) element.append(typeof child === "string" ? plain(child) : child);
  return element;
}

const badge = (outcome) => el("span", "badge " + TONES[outcome], SIGNS[outcome] + " " + outcome);
const part = (heading, ...content) => el("section", "", el("h4", "", heading), content);
const folded = (heading, content) => el("details", "", el("summary", "", heading), content);
const grid = (headings, rows) => el("table", "card",
  el("tr", "", headings.map((heading) => el("th", "", heading))),
  rows.map((cells) => el("tr", "", cells.map((cell) => el("td", "", cell)))));

function usage({ cost, tokens, latencyMs }) {
  const figures = [
    cost != null && "$" + Number(cost.toPrecision(2)),
    tokens != null && Math.round(tokens).toLocaleString("en-US") + " tokens",
    latencyMs != null && Math.round(latencyMs).toLocaleString("en-US") + " ms",
  ];
  return el("small", "", figures.filter(Boolean).join(" · "));
}

function pair(one, result, who) {
  const answered = result.answer !== undefined;
  const mixed = answered && typeof one.reference !== typeof result.answer;
  const show = (value) => (mixed ? JSON.stringify(value, sorted, 2) : pretty(value));
  const [reference, answer] = [show(one.reference), answered ? show(result.answer) : ""];
  const changes = answered && Diff.diffWordsWithSpace(plain(reference), plain(answer), { maxEditLength: MOST_EDITS });
  const side = (text, own, other, tag) => el("pre", "", changes
    ? changes.map((change) => !change[other] && (change[own] ? el(tag, "", change.value) : change.value))
    : text);
  const legend = !answered ? "" : !changes ? "The two differ in too many places to mark."
    : reference === answer ? "The two are the same."
    : "Underlined words are on that side only. Not every change fails a trial.";
  return [
    el("div", "pair",
      part(["Reference ", usage(one.recorded)], side(reference, "removed", "added", "del")),
      part([who + " ", usage(result.price ?? {})], answered ? side(answer, "added", "removed", "ins") : el("p", "empty", "No answer."))),
    el("small", "", legend),
  ];
}

function patch(text) {
  const kind = (line) => /^(diff |@@|\+\+\+ |--- )/.test(line) ? "hunk" : line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "";
  return el("pre", "patch", text.trimEnd().split(/\r?\n/).map((line) => el("span", kind(line), line + "\n")));
}

function comparison(result, one, who) {
  const { reason, differences, judgement, notes, diff } = result;
  const value = (side) => (side === undefined ? el("small", "", "absent") : el("code", "", JSON.stringify(side)));
  return [
    reason && el("p", "reason", reason),
    differences.length > 0 && part("Differences", grid(["field", "reference", "answer"],
      differences.map((it) => [el("code", "", it.path || "whole answer"), value(it.reference), value(it.answer)]))),
    one && pair(one, result, who),
    judgement && part(["Judge ", el("small", "", judgement.model + " · rubric " + judgement.rubric)],
      grid(["round", "shown first", "worse", "reason"], judgement.votes.map((vote) =>
        [String(vote.round), vote.order.replace("-first", ""), vote.worse ?? "no verdict", vote.reason]))),
    diff && part("Changes to the workspace", patch(diff)),
    notes.length > 0 && part("Notes", el("ul", "why", notes.map((note) => el("li", "", note)))),
    one && folded("Task", el("pre", "", one.task)),
  ];
}

function turn(entry) {
  if (!isRecord(entry) || typeof entry.role !== "string") return el("pre", "", pretty(entry));
  const { role, content, ...rest } = entry;
  const pieces = [content, Object.keys(rest).length > 0 ? rest : null].filter((piece) => piece != null);
  return el("div", "turn", el("b", "", role), el("pre", "", pieces.map(pretty).join("\n")));
}

function agentRun(result, instruction) {
  const { error, expectations, toolCalls, finalText, transcript } = result;
  const call = ({ name, args }) => name + (args === undefined ? " (arguments not reported)" : "(" + JSON.stringify(args) + ")");
  return [
    usage(result),
    error !== undefined && el("p", "reason", error),
    part("Instruction", el("pre", "", instruction)),
    expectations.length > 0 && part("Expectations", grid(["outcome", "expectation", "detail"],
      expectations.map(({ outcome, name, detail }) => [badge(outcome), el("code", "", name), detail]))),
    part("Tool calls", toolCalls.length > 0 ? el("pre", "", toolCalls.map(call).join("\n")) : el("p", "empty", "None.")),
    part("Final text", finalText === undefined ? el("p", "empty", "None.") : el("pre", "", finalText)),
    transcript != null && part("Transcript", [transcript].flat().map(turn)),
  ];
}
`;
