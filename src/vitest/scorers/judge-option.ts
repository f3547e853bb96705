import type { JsonValue, JudgeHarness, RunJudge } from "vitest-evals";
import { WorkflowError } from "../../data/errors.js";
import { openAnswers } from "../../model/answers/answer-store.js";
import { NO_USAGE } from "../../model/money/usage.js";
import type { AgentRunner } from "../../model/runner.js";
import type { JudgeModel } from "../../study/trials/judges.js";

/** A model spec, or a vitest-evals judge harness. */
export type JudgeOption = string | JudgeHarness;

/** What `createJudgeHarness` calls a harness that is given no name. */
const UNNAMED = "judge-harness";

/** The judges that an option names. */
export function judgeModels(option: JudgeOption | JudgeOption[] = []): JudgeModel[] {
  return [option].flat().map((judge) =>
    typeof judge === "string"
      ? { model: judge }
      : {
          model: judge.name,
          runner: harnessRunner(judge),
          memory: judge.name === UNNAMED ? openAnswers(".", { mode: "off" }) : undefined,
        },
  );
}

/** The judge harness that a suite or an assertion has bound. */
export function boundJudge(runJudge: RunJudge | undefined): JudgeModel[] {
  if (!runJudge) return [];
  const run: JudgeHarness["run"] = async (input, { signal }) => ({
    output: await runJudge(input, { signal }),
    session: { events: [] },
    usage: {},
    errors: [],
  });
  return judgeModels({ name: UNNAMED, run });
}

function harnessRunner(harness: JudgeHarness): AgentRunner {
  return {
    id: `harness ${harness.name}`,
    tools: false,
    async run(prompt, { instructions: system, schema, signal, onUsage }) {
      const input = {
        prompt,
        system,
        responseFormat: schema && { type: "json" as const, schema: schema as JsonValue },
      };
      const { output, session, usage } = await harness.run(input, { signal, artifacts: {}, setArtifact() {} });
      const { inputTokens = 0, outputTokens = 0, totalTokens = inputTokens + outputTokens } = usage;
      onUsage?.({ ...NO_USAGE, input: inputTokens, output: outputTokens, total: totalTokens });
      const last = session.events.findLast((event) => event.type === "message" && event.role === "assistant");
      const reply = output ?? (last?.type === "message" ? last.content : undefined) ?? "";
      try {
        return typeof reply === "string" && schema ? JSON.parse(reply) : reply;
      } catch {
        throw new WorkflowError("the judge's reply is not JSON", "SCHEMA_NONCOMPLIANCE");
      }
    },
  };
}
