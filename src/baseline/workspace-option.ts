import type { WorkspaceChoice } from "../workspace/workspace-source.js";
import type { Baseline, BaselineCall } from "./baseline.js";

/** What a workspace is for. `call` is the case in isolation, and absent when the whole workflow runs. */
export interface WorkspaceContext {
  baseline?: Baseline;
  call?: BaselineCall;
}

/** Where agents work, if not in a plain copy of the repository at the recorded commit. */
export type WorkspaceOption = WorkspaceChoice<WorkspaceContext>;
