import type { Settings } from "../conversation.js";

/** The settings that say whether a model thinks, and how hard. */
export type Thinking = Pick<Settings, "thinking" | "thinkingBudget" | "reasoningEffort">;

/** What a model takes: the types of its `thinking` field, and its efforts. */
export type Thinker = [model: RegExp, types: string, efforts: string];

const SCALE = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const FIVE = "low medium high xhigh max";
const BUDGETS: Record<string, number> = { minimal: 1024, low: 2048, medium: 8192 };
const HIGH_BUDGET = 16_384;

/** The first row that matches counts. An unknown model is sent what was recorded, and may refuse it. */
export const CLAUDE_THINKERS: Thinker[] = [
  [/claude-opus-4-5/, "disabled enabled", "low medium high"],
  [/claude-(opus|sonnet)-4-6/, "disabled enabled adaptive", "low medium high max"],
  [/claude-(opus-4-[78]|(opus|sonnet)-5(?!-\d\b)|haiku-5-5)/, "disabled adaptive", FIVE],
  [/claude-(3-7|(haiku|sonnet|opus)-4)/, "disabled enabled", ""],
  [/claude-sonnet-5-5/, "between_tools adaptive", FIVE],
  [/claude-(opus-5|sonnet-5|fable|mythos-5)/, "adaptive", FIVE],
  [/^/, "disabled between_tools enabled adaptive", FIVE],
];

/** As `CLAUDE_THINKERS`, for the models behind OpenAI's APIs. */
export const OPENAI_THINKERS: Thinker[] = [
  [/^(openai\/|ft:)?(chat)?gpt-[34]/, "", ""],
  [/^gpt-5-pro/, "", "high"],
  [/^gpt-5(-mini|-nano)?(-\d|$)/, "", "minimal low medium high"],
  [/^(o[134]|gpt-oss|gpt-5(\.1)?-codex(?!-max))/, "", "low medium high"],
  [/^gpt-5\.\d-codex/, "", "low medium high xhigh"],
  [/^gpt-5\.1(-\d|$)/, "", "none low medium high"],
  [/^gpt-5\.[2-5](-mini|-nano)?(-\d|$)/, "", "none low medium high xhigh"],
  [/^gpt-5\.6/, "", `none ${FIVE}`],
  [/^gemini-2\.5-flash/, "", "none low medium high"],
  [/^gemini-(2\.5|3)/, "", "low medium high"],
  [/^deepseek-(chat|reasoner|flash|v4)[\w-]*$/, "disabled adaptive", "high max"],
  [/^/, "", SCALE.join(" ")],
];

/** Whether these settings turn thinking off. */
export function isOff({ thinking, reasoningEffort }: Thinking): boolean {
  return thinking === "disabled" || thinking === "between_tools" || reasoningEffort === "none";
}

/**
 * What `wanted` comes closest to on a model. An effort that `isChosen` by the user is never changed. `isExact` says that
 * the model is known to think, or not to, just as was asked.
 */
export function fitThinking(
  wanted: Thinking,
  model: string,
  thinkers: Thinker[],
  isChosen: boolean,
): Thinking & { isExact: boolean } {
  const thinker = thinkers.find(([pattern]) => pattern.test(model));
  const [types = [], efforts = []] = [thinker?.[1], thinker?.[2]].map((list): string[] =>
    list ? list.split(" ") : [],
  );
  const { thinking, thinkingBudget, reasoningEffort: effort } = wanted;
  const nearest = (level: string | undefined): string | undefined => (isChosen ? effort : nearestOf(efforts, level));

  if (isOff(wanted)) {
    const off = ([thinking, "disabled", "between_tools"] as const).find((type) => type && types.includes(type));
    if (off) {
      // Claude must think at the efforts above high.
      const isAbove = effort === "xhigh" || effort === "max";
      if (isAbove && isChosen) return { reasoningEffort: effort, isExact: false };
      const level = effort === "none" ? undefined : nearest(isAbove ? "high" : effort);
      return { thinking: off, reasoningEffort: level, isExact: true };
    }
    const least = nearest(efforts.includes("none") ? "none" : (effort ?? "none"));
    // An unknown server may take the effort and think all the same.
    const isExact = thinker !== thinkers.at(-1) && (least === "none" || efforts.length === 0);
    return { reasoningEffort: least, isExact };
  }
  const reasoningEffort = nearest(effort);
  if (!thinking && !thinkingBudget) return { reasoningEffort, isExact: true };
  if (types.includes("enabled") && (thinkingBudget || !types.includes("adaptive"))) {
    const budget = thinkingBudget ?? BUDGETS[effort ?? "high"] ?? HIGH_BUDGET;
    return { thinkingBudget: budget, reasoningEffort, isExact: budget === thinkingBudget };
  }
  if (types.includes("adaptive")) return { thinking: "adaptive", reasoningEffort, isExact: !thinkingBudget };
  return { reasoningEffort: nearest(effort ?? "medium"), isExact: !thinkingBudget && reasoningEffort !== undefined };
}

/** What is sent in place of recorded thinking, in a few words. */
export function describeThinking({ thinking, thinkingBudget, reasoningEffort }: Thinking): string | undefined {
  if (thinkingBudget) return `a budget of ${thinkingBudget}`;
  return thinking ?? (reasoningEffort && `the effort ${reasoningEffort}`);
}

/** Of two that are as near, the higher, so that a little thinking never becomes none. */
function nearestOf(efforts: string[], level: string | undefined): string | undefined {
  if (!level || !SCALE.includes(level)) return level;
  const distance = (effort: string): number => Math.abs(SCALE.indexOf(effort) - SCALE.indexOf(level));
  return efforts.toReversed().sort((a, b) => distance(a) - distance(b))[0];
}
