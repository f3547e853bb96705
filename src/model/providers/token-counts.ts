// Token counts, under the names that providers, frameworks and vendors give them.
import { isRecord, jsonIn } from "../../data/json.js";
import type { Usage } from "../runner.js";

/** Each count's names, in lower case and without separators. The first of several is the one that is used. */
const INPUT = /^(input|prompt)(tokens|tokencount)?$/;
const OUTPUT = /^(output|completion|candidates)(tokens|tokencount)?$/;
const TOTAL = /^(total(tokens|tokencount)?|tokens)$/;
const CACHE_READ = /cacheread|(?<!un|non)cached|cachehit/;
const CACHE_WRITE = /cache(creation|write)(input)?(tokens)?$/;
const REASONING = /(reasoning|thoughts)(output)?(tokens|tokencount)?$/;
/** Google counts thoughts beside the answer, and so does its ADK under this name. */
const REASONING_APART = /^(thoughts|experimentalreasoning)/;

/**
 * Token counts in disjoint buckets. Cached tokens are taken to be within the input and reasoning within the output,
 * unless the total, their names or `besideCache` say otherwise.
 */
export function usageOf(given: unknown, besideCache = false): Usage | undefined {
  // A gateway may fill the names of another API with zeros.
  const counts = countsIn(given, "").sort(([, a], [, b]) => Number(a === 0) - Number(b === 0));
  const first = (name: RegExp): number | undefined => counts.find(([key]) => name.test(key))?.[1];
  const most = (name: RegExp): number => Math.max(0, ...counts.map(([key, count]) => (name.test(key) ? count : 0)));
  const [prompt, answer] = [first(INPUT), first(OUTPUT)];
  // With half of the counts, a call would look cheaper than it was.
  if (prompt === undefined || answer === undefined || prompt + answer === 0) return undefined;
  const cacheWriteHour = most(/(ephemeral|creation)1h/);
  const cacheWrite = Math.max(most(CACHE_WRITE), most(/(ephemeral|creation)5m/) + cacheWriteHour);
  const [cacheRead, reasoning] = [most(CACHE_READ), most(REASONING)];
  const cached = cacheRead + cacheWrite;
  // Langfuse's short names are each for tokens that no other name counts.
  const implied = first(/^input$/) === undefined ? Number.NaN : prompt + answer + cached + reasoning;
  const beyond = (first(TOTAL) ?? implied) - prompt - answer;
  const isCacheApart = besideCache || cached > prompt || beyond === cached || beyond === cached + reasoning;
  const unexplained = beyond - (isCacheApart ? cached : 0);
  const isReasoningApart = Number.isNaN(beyond) ? most(REASONING_APART) > 0 : unexplained >= reasoning;
  // Some of Google's clients leave out the count of thoughts, which the total still holds.
  const unnamed = first(/^totaltokencount$/) && reasoning === 0 ? unexplained - most(/^tooluseprompt/) : 0;
  const input = isCacheApart ? prompt : prompt - cached;
  const output = answer + (isReasoningApart || reasoning > answer ? reasoning : 0) + Math.max(0, unnamed);
  const usage = { input, output, cacheRead, cacheWrite, total: input + output + cached, cost: 0 };
  return cacheWriteHour > 0 ? { ...usage, cacheWriteHour } : usage;
}

function countsIn(given: unknown, path: string): [string, number][] {
  // LangSmith's exporter writes a group of counts as Python prints it.
  const isGroup = typeof given === "string" && given.startsWith("{");
  const value = isGroup ? jsonIn(given.replaceAll("'", '"').replaceAll("None", "null")) : given;
  if (isRecord(value))
    return Object.entries(value).flatMap(([key, one]) => countsIn(one, path + key.toLowerCase().replace(/[._]/g, "")));
  const count = typeof value === "string" ? Number(value || Number.NaN) : value;
  return typeof count === "number" && count >= 0 && !path.includes("cost") ? [[path, count]] : [];
}
