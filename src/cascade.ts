// `agentprism-evals/cascade`: runs a tested cascade in production. docs/reference/policies.md describes each export.

export { type CascadeFetchOptions, cascadeFetch } from "./cascade/fetch.js";
export type { CascadePolicy } from "./cascade/policy.js";
export { type CascadeDecision, type CascadeOptions, cascadeRunner } from "./cascade/runner.js";
