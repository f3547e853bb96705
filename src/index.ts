// `agentprism-evals`: the core, and the suites, harnesses and scorers, which need a running Vitest.

export type { AgentCase } from "./agents/agent-cases.js";
export type { Instruction, Turn } from "./agents/instruction.js";
export type { ReportedCall, RunArtifacts } from "./agents/run-artifacts.js";
export * from "./core.js";
export type { DriftOptions } from "./scoring/drift.js";
export type { CheckedWorkspace, ContextOptions } from "./study/context.js";
export type { CandidateOption, Challenge } from "./study/options.js";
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
export {
  type SubstitutionHarness,
  type SubstitutionInput,
  substitutionHarness,
} from "./vitest/harnesses/substitution-harness.js";
export {
  type WorkflowHarnessOptions,
  type WorkflowInput,
  workflowHarness,
} from "./vitest/harnesses/workflow-harness.js";
export type { JudgeOptions } from "./vitest/scorers/judge-access.js";
export type { JudgeOption } from "./vitest/scorers/judge-option.js";
export {
  type ComparableOptions,
  comparable,
  driftTripwire,
  type FieldScorerOptions,
  fieldScorer,
  type ReferenceJudgeOptions,
  referenceJudge,
} from "./vitest/scorers/scorers.js";
export { describeSubstitution } from "./vitest/suite/describe-substitution.js";
export type { SubstitutionOptions } from "./vitest/suite/open-suite.js";
