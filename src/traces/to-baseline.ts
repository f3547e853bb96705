import type { Baseline, BaselineCall } from "../baseline/baseline.js";
import { NO_USAGE } from "../model/money/usage.js";
import { STANDARD_TIERS } from "../model/providers/billing.js";
import { occurrenceCounter } from "../model/request.js";
import type { Usage } from "../model/runner.js";
import { credentialsIn } from "../secrets/credentials.js";
import { redactor } from "../secrets/secrets.js";
import { lacking, toolCallsIn, withUnseenContent } from "./lacks.js";
import type { ReadTrace } from "./read-trace.js";
import type { Survey } from "./survey.js";
import type { TracedCall } from "./traced-call.js";
import { defined } from "./values.js";

const LAST_TIME = Date.UTC(9999, 0);

/** A trace as a baseline with no script. It may still hold secrets. */
export function toBaseline({ id, workflow, start, attributes, calls: read }: ReadTrace, survey: Survey): Baseline {
  const occurrenceOf = occurrenceCounter();
  const settled = new Map(read.toSorted((a, b) => a.end - b.end).map((call, at) => [call, at + 1]));
  const calls = read.map((one, index): BaselineCall => {
    const { prompt, options, result, defect = options.schema && survey.faultOf(options.schema) } = one.exchange;
    const step = survey.stepOf(workflow, one);
    const call: BaselineCall = defined({
      index,
      kind: "agent",
      label: step,
      step,
      prompt,
      options,
      unsent: unsentOf(one.traced),
      occurrence: occurrenceOf(prompt, options.schema),
      outcome: "result",
      result,
      usage: billed(one.traced),
      durationMs: one.start > 0 && one.end >= one.start ? Math.round(one.end - one.start) : undefined,
      modelResolved: one.traced.modelResolved,
      settled: settled.get(one) ?? 0,
    });
    return defect ? { ...call, untestable: defect } : lacking(call, survey.lacksOf(workflow, one));
  });
  const suspects = new Set(read.flatMap(({ traced }, index) => (traced.dropsContent ? [index] : [])));
  const result = calls.at(-1)?.result ?? null;
  // Stored answers are kept by a run's arguments, so with these they are found again whatever else is imported.
  const args = { trace: id };
  const recordedAt = start > 0 && start < LAST_TIME ? new Date(start).toISOString() : undefined;
  return defined({
    format: 3,
    workflow,
    id,
    recordedAt,
    args,
    attributes,
    result,
    calls: withUnseenContent(calls, suspects),
  });
}

function unsentOf({ otherSettings = [], messages }: TracedCall): string[] | undefined {
  const names = [...otherSettings, ...messages.flatMap(({ content }) => content.flatMap(({ unsent }) => unsent ?? []))];
  return names.length > 0 ? [...new Set(names)] : undefined;
}

/** A vendor works out a cost from the standard prices, so its figure is not used for another tier. */
function billed({ usage, tier, cost = 0 }: TracedCall): Usage | undefined {
  if (tier && !STANDARD_TIERS.includes(tier)) return usage && { ...usage, tier };
  return cost > 0 ? { ...(usage ?? NO_USAGE), cost } : usage;
}

/** A trace's baseline without secrets, among them what is named as a credential in a tool's arguments or result. */
export function redactTrace(baseline: Baseline, onRedact?: (mark: string) => void): Baseline {
  const { calls } = baseline;
  const parts = calls.flatMap(({ options }) => options.messages ?? []).flatMap(({ content }) => content);
  const exchanged = parts.filter(({ type }) => type === "toolCall" || type === "toolResult");
  const credentials = new Set(credentialsIn([exchanged, calls.map(({ result }) => toolCallsIn(result))]));
  return redactor([...credentials], onRedact)(baseline);
}
