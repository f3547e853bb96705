import type { BaselineCall } from "../baseline/baseline.js";
import type { RunCall } from "../baseline/run-call.js";
import { isAnswerFault } from "../data/errors.js";
import { type AgentRunner, profileOf } from "../model/runner.js";

/** Why there is no answer: the model answered badly (`fault`), or something that says nothing about it (`error`). */
export interface Failure {
  outcome: "fault" | "error";
  code: string;
  message: string;
}

/** Why a live call has no answer that can be scored, if it has none. */
export function failureOf({ error, modelFallback }: Pick<RunCall, "error" | "modelFallback">): Failure | undefined {
  if (modelFallback !== undefined) {
    const message = `Another model answered in place of ${modelFallback}. Name one that the backend has.`;
    return { outcome: "error", code: "MODEL_FALLBACK", message };
  }
  return error && { outcome: isAnswerFault(error.code) ? "fault" : "error", code: error.code, message: error.message };
}

/** Why `model` could only guess at what the `recorded` calls looked up, if so. */
export function missingTools(
  recorded: BaselineCall[],
  runner: AgentRunner,
  model: string | undefined,
): string | undefined {
  const user = recorded.find((call) => call.tools?.length);
  if (!user?.tools || profileOf(runner, model).tools) return undefined;
  const names = [...new Set(user.tools.map(({ name }) => name))].slice(0, 3).join(", ");
  return (
    `the recorded ${user.step} used tools (${names}), and ${model} has none, so it could only guess. ` +
    "Name a coding agent, such as claude/haiku, with engine: agentprism(sdk)"
  );
}
