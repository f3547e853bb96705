import type { BaselineCall } from "../baseline/baseline.js";
import type { Usage } from "../model/runner.js";
import { backendName, isCodingAgent } from "../model/spec.js";
import { NO_USAGE } from "../model/usage.js";
import { reachable } from "../replay/candidate.js";
import type { ByInputKind, CacheUse } from "../verdict/cache-share.js";
import { combine, total } from "../verdict/cost.js";
import type { Price } from "../verdict/trial.js";
import type { Lab } from "./lab.js";

type Pricing = Pick<Lab, "prices" | "models">;

const CHARACTERS_PER_TOKEN = 4;
const SHORT_ANSWER_TOKENS = 200;

/** The spec of the model that answered a call, as far as the run shows it. */
export function modelOf({ options, backend, modelResolved }: BaselineCall): string | undefined {
  return options.model ?? (backend && modelResolved ? `${backend}/${modelResolved}` : backend);
}

/** What some calls took together. A call that failed and reported nothing took nothing. */
export function priceOf({ prices, models }: Pricing, calls: BaselineCall[]): Price {
  const billed = calls.filter(({ kind, outcome, usage }) => kind === "agent" && (outcome === "result" || usage));
  const each = billed.map((call) => ({
    cost: prices.cost(modelOf(call), call.usage) ?? prices.cost(reachable(call.options.model, models), call.usage),
    tokens: call.usage?.total || null,
    latencyMs: call.durationMs ?? null,
  }));
  return combine(each, total);
}

/** How some live calls used the prompt cache. */
export function cacheUseOf({ prices }: Pricing, calls: BaselineCall[]): CacheUse | undefined {
  const byKind = <T>(of: (kind: "input" | "cacheRead" | "cacheWrite") => T): [T, T, T] => [
    of("input"),
    of("cacheRead"),
    of("cacheWrite"),
  ];
  const tokens = byKind((kind) => calls.reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0));
  if (!total(tokens)) return undefined;
  const costs = byKind((kind) =>
    total(
      calls.map(({ options, usage = NO_USAGE }) =>
        prices.ofTokens(options.model, { ...NO_USAGE, [kind]: inputOf(usage) }),
      ),
    ),
  );
  return { tokens, costs: costs.includes(null) ? null : (costs as ByInputKind) };
}

/** What a request is expected to cost on `model`: by the tokens of a recorded call `like` it, or else by its length. */
export function expectedCost(
  { prices }: Pricing,
  model: string | undefined,
  prompt: string,
  like?: BaselineCall,
): number | null {
  const { usage = NO_USAGE, result } = like ?? {};
  if (like && model === like.options.model && usage.cost > 0) return usage.cost;
  if (inputOf(usage) + usage.output > 0) return prices.ofTokens(model, usage);
  const input = Math.max(usage.total, prompt.length / CHARACTERS_PER_TOKEN);
  const output = Math.max(SHORT_ANSWER_TOKENS, JSON.stringify(result ?? "").length / CHARACTERS_PER_TOKEN);
  return prices.ofTokens(model, { ...NO_USAGE, input, output });
}

/** Whether `model` runs in another harness than a recorded call did, so that their costs are not like for like. */
export function crossesHarness(recorded: BaselineCall, model: string | undefined): boolean {
  const own = modelOf(recorded);
  return (
    backendName(own) !== backendName(model ?? own) &&
    (recorded.backend !== undefined || [own, model].some(isCodingAgent))
  );
}

function inputOf({ input, cacheRead, cacheWrite }: Usage): number {
  return input + cacheRead + cacheWrite;
}
