import type { FailureGroup } from "../verdict/failure-groups.js";
import { whole } from "./figures.js";
import type { SuiteReport } from "./report.js";

const MOST_ADVISED = 2;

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
