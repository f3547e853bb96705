import type { FailureGroup } from "../verdict/failure-groups.js";
import { whole } from "./figures.js";
import type { SuiteReport } from "./report.js";

const MOST_ADVISED = 2;

/** The commonest reason for a failure, then where the failures cluster, and then the other reasons. */
export function withGroups(reasons: string[], groups: FailureGroup[] = []): string[] {
  return reasons.toSpliced(1, 0, ...groups.map(groupLine));
}

/** The lines that the short report has room for: two, or as many as it takes to say where the failures cluster. */
export function shortLines(lines: string[], [group]: FailureGroup[] = []): string[] {
  return lines.slice(0, Math.max(2, group ? lines.indexOf(groupLine(group)) + 1 : 0));
}

/** The line under a verdict that says where its failures cluster. */
export function groupLine(group: FailureGroup): string {
  const { inside, outside } = group;
  return `it fails ${inside.failed} of ${inside.inputs} ${inputsWith(group)}, and ${outside.failed} of the other ${outside.inputs}`;
}

/** The sentences of the advice that name groups on which a candidate always fails. With a plan, only its own. */
export function groupAdvice({ steps, workflow, plan }: Pick<SuiteReport, "steps" | "workflow" | "plan">): string {
  const ofSteps = steps.flatMap(({ step, name = step, candidates }) =>
    candidates
      .filter(({ model }) => plan?.swaps.some((swap) => swap.step === name && swap.model === model) ?? true)
      .map(({ model, failureGroups }) => ({ who: `On ${name}, ${model}`, failureGroups })),
  );
  const always = [...ofSteps, { who: "The whole workflow", failureGroups: workflow?.failureGroups }].flatMap(
    ({ who, failureGroups = [] }) =>
      failureGroups.filter(({ inside }) => inside.failed === inside.inputs).map((group) => ({ who, group })),
  );
  return always
    .filter(({ group }, at) => always.findIndex((one) => one.group.value === group.value) === at)
    .slice(0, plan ? undefined : MOST_ADVISED)
    .map(({ who, group }) => ` ${who} failed all ${group.inside.inputs} ${inputsWith(group)} that were tried.`)
    .join("");
}

function inputsWith({ by, value }: FailureGroup): string {
  if (by === "outcome") return `inputs whose recorded answer has ${value}`;
  if (by === "trait") return `inputs with ${value}`;
  return `requests of ${whole(Number(value))} characters or ${by === "longer" ? "more" : "fewer"}`;
}
