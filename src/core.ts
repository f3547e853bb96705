// `agentprism-evals/core`: all that loads in plain Node, without Vitest. docs/reference/api.md describes each export.

export type { CaptureOptions } from "./agentprism/capture-run.js";
export { runDynamicWorkflow } from "./agentprism/embedded/run-workflow.js";
export type { Engine, ExecOptions, WorkflowOptions, WorkflowRun } from "./agentprism/engine.js";
export { loadBaseline } from "./agentprism/load-baseline.js";
export { recordBaseline } from "./agentprism/record-baseline.js";
export { type RecordingRunnerOptions, recordingRunner } from "./agentprism/recording-runner.js";
export { agentprism } from "./agentprism/sdk/adapter.js";
export type { AgentPrismOptions, AgentPrismSdk } from "./agentprism/sdk/sdk-types.js";
export { expectation } from "./agents/expectation.js";
export type { Expectation } from "./agents/observed.js";
export type { App, AppContext } from "./apps/app.js";
export type { Baseline, BaselineCall } from "./baseline/baseline.js";
export { saveBaseline } from "./baseline/save-baseline.js";
export type { WorkspaceContext, WorkspaceOption } from "./baseline/workspace-option.js";
export { WorkflowError } from "./data/errors.js";
export type { Json, JsonSchema } from "./data/json.js";
export type { SchemaOption } from "./data/json-schema.js";
export type {
  CacheMark,
  Message,
  Part,
  Settings,
  Thought,
  TokenLogprob,
  ToolCallsAnswer,
  ToolChoice,
  ToolDefinition,
} from "./model/conversation.js";
export type { BudgetLimits } from "./model/money/budget.js";
export type { Prices } from "./model/money/prices.js";
export { anthropicRunner } from "./model/providers/anthropic.js";
export { azureRunner, googleRunner, openrouterRunner } from "./model/providers/compatible.js";
export { openaiRunner } from "./model/providers/openai.js";
export type { OpenAIOptions, ProviderOptions } from "./model/providers/provider.js";
export { modelRouter } from "./model/router.js";
export type { AgentRunner, HistoryEntry, RunnerProfile, RunOptions, Usage } from "./model/runner.js";
export type { Candidate } from "./replay/candidate.js";
export { type ReportedTarget, readReplayReport } from "./replay/read-replay-report.js";
export type { ReplayCall, ReplayReport } from "./replay/replay-report.js";
export { createReplayRunner, type ReplayRunner, type ReplayRunnerOptions } from "./replay/replay-runner.js";
export { type IsolationOptions, type IsolationResult, runIsolation } from "./replay/run-isolation.js";
export { type PropagationOptions, type PropagationResult, runPropagation } from "./replay/run-propagation.js";
export type { Target } from "./replay/targets.js";
export { type CallFilter, type Trajectory, type TrajectoryCall, trajectory } from "./replay/trajectory.js";
export type { Report } from "./report/report.js";
export { compareFields, type FieldComparison } from "./scoring/fields/compare-fields.js";
export { type FieldRule, type Fields, field } from "./scoring/fields/field.js";
export { type RecordAppOptions, recordApp } from "./study/record-app.js";
export type { SuppliedRequest, SuppliedRequests } from "./traces/supplied.js";
export type { Cause, Verdict } from "./verdict/decision.js";
export { lowerBound, passHatK } from "./verdict/statistics.js";
export type { Trial } from "./verdict/trial.js";
