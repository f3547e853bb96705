import type { Judge } from "vitest-evals";
import { checkExpectations, sumUp } from "../../agents/check-expectations.js";
import type { Expectation, ExpectationContext, Observed } from "../../agents/observed.js";
import { sha256 } from "../../data/json.js";
import type { Receipt } from "../../model/money/receipt.js";
import { redactor, secretsWrittenIn } from "../../secrets/secrets.js";
import { askJudge, judgeFor } from "../../study/trials/judges.js";
import { publishable } from "../harnesses/harness-run.js";
import { secretsOf } from "../harnesses/secret-keeper.js";
import { type JudgeAccess, type JudgeOptions, judgeAccess } from "../scorers/judge-access.js";
import { judgeResult } from "../scorers/judge-result.js";
import type { ScorerContext } from "../scorers/scorers.js";
import { credentialsUsed, observedIn } from "./agent-run.js";

/** A vitest-evals judge that passes only if the run had no error and every expectation holds. It reports each by name. */
export function expectations<World = unknown>(
  list: Expectation<World>[],
  options: JudgeOptions = {},
): Judge<ScorerContext> {
  if (!Array.isArray(list) || list.length === 0)
    throw new Error("expectations takes a list of at least one: [expectation.noError()].");
  return expectationsJudge(list, judgeAccess(options));
}

/**
 * `expectations`, for the cases of a suite, which share one `access` and so one budget. A case's `conversation` is given,
 * since the run of another's harness does not say where it ends.
 */
export function expectationsJudge<World>(
  list: Expectation<World>[],
  access: JudgeAccess,
  conversation?: string,
): Judge<ScorerContext> {
  return {
    name: "expectations",
    async assess(context) {
      const observed = {
        ...observedIn(context.run),
        ...(conversation && { instruction: conversation }),
      } as Observed<World>;
      // What is quoted of the run is cut short, and may hold a secret that only another part of the run names.
      const { session, artifacts } = context.run;
      const written = secretsWrittenIn([session.events, artifacts?.transcript]);
      const secrets = [...secretsOf(context.run), ...credentialsUsed(observed), ...written];
      const redact = redactor(secrets);
      const judges = access.judges(context);
      const receipts: Receipt[] = [];
      const ask: ExpectationContext["ask"] = async (request) => {
        const { model } = context.run.usage;
        const judge = judges.length > 1 ? judgeFor(judges, model ? [model] : []) : judges[0];
        const scope = { sample: "", trial: access.timesAsked(sha256(request.prompt)) };
        const asker = {
          scope,
          signal: context.signal,
          secrets,
          onReceipt: (receipt: Receipt) => receipts.push(receipt),
        };
        return judge && askJudge(access.context(), judge, asker)({ ...request, round: 1, order: "answer-first" });
      };
      const results = redact(await checkExpectations(list, observed, { redact, ask: judges[0] && ask }));
      const { outcome, reason } = sumUp(results, redact(observed.error));
      const score = { outcome: outcome === "error" ? ("fail" as const) : outcome, reason };
      return publishable(judgeResult(score, { receipts }, { expectations: results }));
    },
  };
}
