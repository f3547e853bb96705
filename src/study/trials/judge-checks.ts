import { canonicalJson, sha256 } from "../../data/json.js";
import type { Fields } from "../../scoring/fields/field.js";
import { checkJudge, type JudgeCheck } from "../../scoring/judge/check-judge.js";
import type { SuiteContext } from "../context.js";
import { type Asker, askJudge, type JudgeModel } from "./judges.js";

/** What a judge is checked on. */
interface Matter {
  cases: Parameters<typeof checkJudge>[0];
  fields: Fields | undefined;
  rubric: string | undefined;
}

type Check = (
  context: SuiteContext,
  judge: JudgeModel,
  matter: Matter,
  asker: Omit<Asker, "scope">,
) => Promise<JudgeCheck | null>;

/** Makes the function that checks a judge on wrong answers, once for the same cases. `null`: that cannot be bought. */
export function judgeChecks(): Check {
  const byJudge = new WeakMap<JudgeModel, Map<unknown, Promise<JudgeCheck | null>>>();
  return (context, judge, { cases, fields, rubric }, asker) => {
    const known = byJudge.get(judge) ?? new Map<unknown, Promise<JudgeCheck | null>>();
    byJudge.set(judge, known);
    const key = cases.length > 1 ? cases : sha256(canonicalJson([cases[0]?.task, cases[0]?.reference]));
    const ask = askJudge(context, judge, { ...asker, scope: { sample: "check", trial: 1 } });
    const check = known.get(key) ?? checkJudge(cases, fields, { model: judge.model, rubric, ask }).catch(() => null);
    // A trial that may buy nothing says nothing of what a later one can.
    if (!context.limit) known.set(key, check);
    return check;
  };
}
