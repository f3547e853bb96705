import { errorMessage } from "../../data/errors.js";
import { isRecord, type Json, own } from "../../data/json.js";
import { filledIn } from "../../rulings/known-answer.js";
import { TOOL_CALLS } from "../../scoring/fields/tool-calls.js";
import { pointsOf } from "../../verdict/trial.js";
import type { Setup } from "../setup.js";
import { bareScore, type TrialScore } from "./combine-scores.js";
import type { CaseAnswer } from "./difference.js";
import type { HeldAnswer } from "./reference-scorer.js";
import { type Compare, isOpinion, overruled } from "./ruled-score.js";
import { type Answered, referenceOf } from "./work.js";

/** Scores an answer, and the recorded one, against the known answer; `undefined` if `expected` has none. */
export async function knownScore(
  { expected = {}, fields = {} }: Setup["options"],
  { work, answer, played }: CaseAnswer & Pick<Answered, "played">,
  { compare, score }: { compare: Compare; score(held: HeldAnswer): Promise<TrialScore> },
): Promise<TrialScore | undefined> {
  const step = work.call?.step ?? "$result";
  let known: Json;
  try {
    const given = await own(expected, step)?.({ prompt: work.call?.prompt ?? "", args: work.source.baseline.args });
    if (given === undefined) return undefined;
    known = JSON.parse(JSON.stringify(given));
  } catch (error) {
    return bareScore("error", `expected.${step} failed: ${errorMessage(error)}`);
  }
  if (isRecord(known) && Object.keys(known).length === 0) return undefined;
  if (work.turns && !isRecord(known)) known = { answer: known };

  // What the control has shown to vary is no excuse here, so only the user's own rules apply.
  const { reference: recorded, ...asked } = referenceOf(work);
  const against = (one: Json): Promise<TrialScore> =>
    score({ ...asked, fields: own(fields, step), reference: filledIn(known, one), answer: one });
  const ofRecording = await against(recorded);
  if (ofRecording.outcome === "error") return ofRecording;
  const wrongRecording = ofRecording.outcome === "fail" || undefined;
  const review = { by: "expected" as const, wrongRecording, recorded: pointsOf(ofRecording) };
  const compared = await compare(true);
  const strays = played?.departure && !(isRecord(known) && TOOL_CALLS in known);
  if (answer === undefined || strays || !isOpinion(compared) || compared.cause === "unchecked-files")
    return { ...compared, review };
  return overruled(compared, await against(answer), review);
}
