import type { Baseline } from "../../baseline/baseline.js";
import type { RunCall } from "../../baseline/run-call.js";
import { groupBy } from "../../data/group-by.js";
import { mapStrings } from "../../data/json.js";
import { commitsOf } from "../../workspace/change.js";

const COMMIT_ID = /\b[\da-f]{7,64}\b/g;

/**
 * `answer` with the id of each commit that a live call made turned into that of the recorded call's commit, counted from
 * the last. No two commits share an id, so an answer that rightly names its own would otherwise always differ.
 */
export function withRecordedCommits<T>(
  answer: T,
  pairs: { live: RunCall; recorded?: number }[],
  { files }: Baseline,
): T {
  const ids = pairs.flatMap(({ live: { commits = [] }, recorded }) => {
    const changes =
      commits.length > 0 && recorded !== undefined ? files?.changes.filter(({ by }) => by === recorded) : [];
    const earlier = changes?.flatMap(({ change }) => commitsOf(change)) ?? [];
    return commits.map((id, at) => ({ id, was: earlier.at(at - commits.length) }));
  });
  if (ids.length === 0) return answer;
  return mapStrings(answer, (text) =>
    text.replace(COMMIT_ID, (word) => ids.find(({ id }) => id.startsWith(word))?.was?.slice(0, word.length) ?? word),
  );
}

/** Pairs each call of a rerun with the recorded one that had its label, in the same turn. */
export function byLabel(calls: RunCall[], baseline: Baseline): { live: RunCall; recorded?: number }[] {
  const recorded = groupBy(baseline.calls, ({ label }) => label);
  return calls.map((live) => ({ live, recorded: recorded.get(live.label)?.shift()?.index }));
}
