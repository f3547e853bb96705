import { callsIn, type SourceCall } from "../../baseline/cases.js";
import { agree, type Signals, signalsOf, sizeOf } from "../../cascade/rules.js";
import type { Json } from "../../data/json.js";
import type { Candidate } from "../../replay/candidate.js";
import { violationIn } from "../../scoring/score-answer.js";
import { type Cascading, type Case, slotKey } from "../../verdict/study.js";
import type { Answered } from "../trials/work.js";
import type { PlannedStudy } from "./planned-study.js";

/** A step's study that also tries cascades: its cases have a size, and its candidates' trials have their signals. */
export function withCascades(planned: PlannedStudy, step: string, candidates: Map<string, Candidate>): PlannedStudy {
  const { study } = planned;
  const itemOf = (one: Case) => planned.workOf({ controlFor: null }, { case: one, trial: 1 }) as SourceCall;
  const items = study.cases.map(itemOf);
  const rules = Object.entries(planned.fields ?? {}).filter(([, rule]) => rule && rule.kind !== "custom");
  const cascades: Cascading = {
    step,
    recorded: items[0]?.call.options.model,
    fields: rules.length > 0 ? Object.fromEntries(rules) : undefined,
    candidates: Object.fromEntries(
      [...candidates].flatMap(([name, { model, ...rest }]) => (model ? [[name, { model, ...rest }]] : [])),
    ),
    onlySmall: items.some((one) => callsIn(one).length > 1 || one.call.wrote || one.call.wroteInWorktree),
  };
  /** By slot and then by candidate, since the log holds only excerpts. */
  const answers = new Map<string, Map<string, Json>>();

  async function signalsFor(name: string, slot: string, answered: Answered): Promise<Signals | undefined> {
    const {
      answer,
      failure,
      calls: [call],
    } = answered;
    if (cascades.onlySmall) return failure?.outcome === "error" ? undefined : {};
    const shape = { schema: call?.options.schema, tools: call?.options.tools, fields: cascades.fields };
    // In production, the recorded model takes over where a trial would have tried again.
    if (answer === undefined || failure || call?.attempts !== 1 || (await violationIn(answer, shape).catch(String)))
      return undefined;
    const others = answers.get(slot) ?? new Map<string, Json>();
    const agrees = [...others].flatMap(([other, its]) => (other !== name && agree(answer, its, shape) ? other : []));
    answers.set(slot, others.set(name, answer));
    return { ...signalsOf(answer, call.logprobs, shape), agrees };
  }

  const sized = (one: Case): Case => ({ ...one, size: sizeOf(itemOf(one).call) });
  return {
    ...planned,
    study: {
      ...study,
      cascades,
      cases: study.cases.map(sized),
      borrowed: study.borrowed?.map(sized),
      challenges: study.challenges?.map(sized),
    },
    async answer(side, slot, terms) {
      if (!("candidate" in side)) return planned.answer(side, slot, terms);
      const logprobs = side.logprobs ? "always" : cascades.onlySmall ? undefined : "if-bought";
      const answered = await planned.answer(side, slot, { ...terms, logprobs });
      const key = `${slotKey(slot.case.id, slot.trial)} ${side.logprobs}`;
      return { ...answered, signals: await signalsFor(side.candidate, key, answered) };
    },
  };
}
