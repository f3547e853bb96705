import type { BaselineCall } from "../../baseline/baseline.js";
import { callsByStep, type SourceCall } from "../../baseline/cases.js";
import { errorMessage } from "../../data/errors.js";
import { canonicalJson, isRecord, type Json, own } from "../../data/json.js";
import type { Message } from "../../model/conversation.js";
import { type Candidate, reachable } from "../../replay/candidate.js";
import { whyUntestable } from "../../replay/obstacles.js";
import { filledIn } from "../../rulings/known-answer.js";
import { checkFieldPaths } from "../../scoring/fields/check-field-paths.js";
import { field } from "../../scoring/fields/field.js";
import type { Case, Side } from "../../verdict/study.js";
import type { Challenge } from "../options.js";
import type { Setup } from "../setup.js";
import { answerTrial } from "../trials/answer-trial.js";
import { trialScorer } from "../trials/trial-scorer.js";
import { caseIdOf, caseOf, referenceOf } from "../trials/work.js";
import { type PlannedStudy, unknownStep } from "./planned-study.js";

/** Throws for a challenge that could never be tried. */
export function checkChallenges(setup: Setup): void {
  const steps = callsByStep(setup.sources);
  for (const [step, challenges] of Object.entries(setup.options.challenges ?? {})) {
    const calls = steps.get(step);
    if (!calls) throw unknownStep("challenges", step, steps);
    for (const [at, challenge] of challenges.entries()) {
      try {
        const { call } = challenged(setup, calls, challenge, at) ?? {};
        if (!call) throw new Error(`no testable call of ${step} is in that baseline, under that label.`);
        const named = keysOf(challenge.expect);
        const fields = Object.fromEntries(named.map((key) => [key, field.exact()]));
        checkFieldPaths(
          fields,
          calls.map(({ call }) => ({ ...call.options, reference: call.result })),
        );
      } catch (cause) {
        throw new Error(`challenges.${step}[${at}]: ${errorMessage(cause)}`, { cause });
      }
    }
  }
}

/** Adds to a study the challenges on some `recorded` calls. Each is answered in isolation, by whom `answerer` names. */
export function withChallenges(
  setup: Setup,
  planned: PlannedStudy,
  recorded: SourceCall[],
  answerer: (side: Side, call: BaselineCall) => Candidate,
): PlannedStudy {
  const { context, options } = setup;
  const items = new Map<string, SourceCall>();
  const challenges = Object.entries(options.challenges ?? {}).flatMap(([step, all]) => {
    const calls = recorded.filter(({ call }) => call.step === step);
    return all.flatMap((challenge, at): Case[] => {
      const item = challenged(setup, calls, challenge, at);
      if (!item) return [];
      items.set(caseIdOf(item), item);
      const isNew = !calls.some(({ call }) => meets(call.result, challenge.expect));
      const expects = canonicalJson(challenge.expect);
      return [{ ...caseOf(context, item), redacted: undefined, outcomes: [], challenge: { step, expects, isNew } }];
    });
  });
  if (challenges.length === 0) return planned;

  const workOf: PlannedStudy["workOf"] = (side, slot) => {
    const item = items.get(slot.case.id);
    return item ? { ...item, candidate: answerer(side, item.call), trial: slot.trial } : planned.workOf(side, slot);
  };
  return {
    ...planned,
    study: { ...planned.study, challenges },
    workOf,
    referenceOf: (one) => (one.challenge ? referenceOf(items.get(one.id) as SourceCall) : planned.referenceOf(one)),
    callsOf(side, one) {
      const like = items.get(one.id)?.call;
      if (!like) return planned.callsOf(side, one);
      return [{ model: answerer(side, like).model ?? reachable(like.options.model, context.models), like }];
    },
    async answer(side, slot, { signal, ...terms }) {
      const item = items.get(slot.case.id);
      if (!item) return planned.answer(side, slot, { signal, ...terms });
      const answered = await answerTrial({ ...context, ...terms }, workOf(side, slot), signal);
      return { ...answered, against: filledIn(item.call.result ?? null, answered.answer) };
    },
    scorer(rules) {
      const score = planned.scorer(rules);
      return (answered, terms) => {
        const item = items.get(caseIdOf(answered.work));
        if (!item) return score(answered, terms);
        const fields = own(options.fields ?? {}, item.call.step);
        return trialScorer(setup, { ...rules, fields, cases: [referenceOf(item)], hasText: false })(answered, terms);
      };
    },
  };
}

/** The recorded call that a challenge starts from, with its changes, and with what it expects as the answer. */
function challenged({ context }: Setup, calls: SourceCall[], challenge: Challenge, at: number): SourceCall | undefined {
  const { baseline, label, prompt: change, files, expect } = challenge;
  const fitting = calls.filter(
    ({ source, call }) =>
      [undefined, source.name, source.file].includes(baseline) &&
      [undefined, call.label].includes(label) &&
      !whyUntestable(source.baseline, call, context.workspaces),
  );
  // Of a tool loop, the turn that gives the answer.
  const found =
    fitting.find(({ call }) => keysOf(expect).every((key) => keysOf(call.result).includes(key))) ?? fitting[0];
  if (!found) return undefined;
  const prompt = typeof change === "function" ? change(found.call.prompt) : (change ?? found.call.prompt);
  if (typeof prompt !== "string") throw new Error("prompt must return a text.");
  if (prompt === found.call.prompt && !files) throw new Error("it changes nothing. Give it another prompt, or files.");
  const { hash: _hash, asked: _asked, options, ...kept } = found.call;
  const call: BaselineCall = {
    ...kept,
    prompt,
    options: {
      ...options,
      messages: change && options.messages ? withPrompt(options.messages, prompt) : options.messages,
    },
    result: expect,
    ...(files && { changedFiles: files, inCopy: true }),
  };
  const { source } = found;
  return {
    call,
    source: {
      ...source,
      name: `challenge ${at + 1} of ${call.step}`,
      file: undefined,
      baseline: { ...source.baseline, calls: source.baseline.calls.with(call.index, call) },
    },
  };
}

/** A conversation with `prompt` in place of the user's last text. */
function withPrompt(messages: Message[], prompt: string): Message[] {
  const at = messages.findLastIndex(
    ({ role, content }) => role === "user" && content.some(({ type }) => type === "text"),
  );
  const others = messages[at]?.content.filter(({ type }) => type !== "text") ?? [];
  const last: Message = { role: "user", content: [...others, { type: "text", text: prompt }] };
  return at < 0 ? [...messages, last] : messages.with(at, last);
}

function meets(answer: Json | undefined, expect: Json): boolean {
  return canonicalJson(filledIn(expect, answer)) === canonicalJson(answer);
}

function keysOf(value: unknown): string[] {
  return isRecord(value) ? Object.keys(value) : [];
}
