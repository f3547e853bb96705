import type { AgentCaseReport } from "../../../agents/agent-report.js";
import type { Price, Trial } from "../../../verdict/trial.js";
import type { CaseReport } from "../../report.js";
import type { Conversation } from "./conversation.js";
import type { Differences } from "./differences.js";
import type { Child, Elements } from "./elements.js";

export type TrialRenderer = ReturnType<typeof trials>;
type AgentResult = AgentCaseReport["results"][number];

/** Draws one trial of a candidate, or of an agent. */
export function trials({ el, row, grid, part }: Elements, sides: Differences, turns: Conversation) {
  const signs = { pass: "✓", fail: "✗", error: "!", unscored: "?", skipped: "–" };
  const tones = {
    pass: "comparable",
    fail: "not-comparable",
    error: "not-comparable",
    unscored: "inconclusive",
    skipped: "",
  };
  const names = { answer: "new answer", reference: "recorded answer", neither: "neither" };
  const badge = (outcome: Trial["outcome"]): Child =>
    el("span", `badge ${tones[outcome]}`, `${signs[outcome]} ${outcome}`);
  const none = (): Child => el("p", "empty", "None.");

  function usage({ cost, tokens, latencyMs }: Partial<Price> = {}): Child {
    const figures = [
      typeof cost === "number" && `$${cost.toLocaleString("en-US", { maximumSignificantDigits: 2 })}`,
      typeof tokens === "number" && `${Math.round(tokens).toLocaleString("en-US")} tokens`,
      typeof latencyMs === "number" && `${Math.round(latencyMs).toLocaleString("en-US")} ms`,
    ];
    return el("small", "", figures.filter(Boolean).join(" · "));
  }

  function patch(text: string): Child {
    const kind = (line: string): string =>
      /^(diff |@@|\+\+\+ |--- )/.test(line) ? "hunk" : line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "";
    const lines = text.trimEnd().split(/\r?\n/);
    return el(
      "pre",
      "patch",
      lines.map((line) => el("span", kind(line), `${line}\n`)),
    );
  }

  function comparison(trial: Trial, one: CaseReport | undefined, who: string): Child {
    const { reason, judgement, notes, diff, findings = [] } = trial;
    const percent = (share: number): string => `${Math.round(share * 100)}%`;
    const votes = (judgement?.votes ?? []).map(({ order, worse, reason }) =>
      row("td", [
        names[order === "answer-first" ? "answer" : "reference"],
        worse ? names[worse] : "no verdict",
        reason,
      ]),
    );
    const scores = findings.map(
      ({ path, recall, precision }) =>
        `${path || "findings"}: it has ${percent(recall)} of the recorded findings (recall), and ${percent(precision)} of its own are among them (precision).`,
    );
    return [
      trial.passedOn && el("p", "reason", "The cascade passed this input on to the recorded model."),
      reason && el("p", "reason", reason),
      scores.map((score) => el("p", "reason", score)),
      one &&
        part(
          ["Answers ", el("small", "", "not every marked change fails a trial")],
          sides(trial, one.reference, [
            ["Recorded ", usage(one.recorded)],
            [`${who} `, usage(trial.price)],
          ]),
        ),
      votes.length > 0 &&
        part(["Judge ", el("small", "", judgement?.model)], grid("", ["shown first", "found worse", "reason"], votes)),
      diff && part("Changes to the workspace", patch(diff)),
      notes.length > 0 &&
        part(
          "Notes",
          el(
            "ul",
            "why",
            notes.map((note) => el("li", "", note)),
          ),
        ),
      one && part("What it was asked", one.conversation ? turns(one.conversation) : el("pre", "", one.task)),
    ];
  }

  function agentRun(result: AgentResult, instruction: string): Child {
    const { error, expectations, toolCalls, finalText, transcript, world } = result;
    const calls = toolCalls.map(
      ({ name, args }) => name + (args === undefined ? " (arguments not reported)" : `(${JSON.stringify(args)})`),
    );
    const checks = expectations.map(({ outcome, name, detail }) =>
      row("td", [badge(outcome), el("code", "", name), detail]),
    );
    return [
      usage(result),
      error !== undefined && el("p", "reason", error),
      part("Instruction", el("pre", "", instruction)),
      checks.length > 0 && part("Expectations", grid("checks", ["outcome", "expectation", "detail"], checks)),
      world && part("World", sides({ differences: [], answer: world.after }, world.before, ["Before", "After"])),
      part("Tool calls", calls.length > 0 ? el("pre", "", calls.join("\n")) : none()),
      part("Final text", finalText === undefined ? none() : el("pre", "", finalText)),
      transcript !== undefined && transcript !== null && part("Transcript", turns(transcript)),
    ];
  }

  return { signs, badge, patch, comparison, agentRun };
}
