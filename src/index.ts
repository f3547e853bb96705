export type { AgentCase } from "./agents/agent-cases.js";
export type { Instruction, Turn } from "./agents/instruction.js";
export type { ReportedCall, RunArtifacts } from "./agents/run-artifacts.js";
export * from "./core.js";
export type { CheckedWorkspace } from "./study/context.js";
export {
  type AgentHarness,
  type AgentInput,
  agentHarness,
  type WorldOptions,
  worldHarness,
} from "./vitest/agents/agent-harness.js";
export { worldOf } from "./vitest/agents/agent-run.js";
export { type AgentSuiteOptions, describeAgent, starterCases } from "./vitest/agents/describe-agent.js";
export { expectations } from "./vitest/agents/expectations.js";
export { describeSubstitution } from "./vitest/describe-substitution.js";
export type { SubstitutionOptions } from "./vitest/open-suite.js";
export {
  type ComparableOptions,
  comparable,
  driftTripwire,
  type FieldScorerOptions,
  fieldScorer,
  type ReferenceJudgeOptions,
  referenceJudge,
} from "./vitest/scorers.js";
export { type SubstitutionInput, substitutionHarness } from "./vitest/substitution-harness.js";
export { type WorkflowHarnessOptions, type WorkflowInput, workflowHarness } from "./vitest/workflow-harness.js";
