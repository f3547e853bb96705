/** What opens and closes the reasoning that open models write ahead of an answer, and that some servers leave in. */
const MARKS: [open: string, close: string][] = [
  ...["think", "thinking", "thought", "reasoning", "seed:think", "mm:think"].map((tag): [string, string] => [
    `<${tag}>`,
    `</${tag}>`,
  ]),
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis", "<|channel|>final"],
];
/** The rest of the header of gpt-oss's final message, and its end. */
const FINAL_MESSAGE = /^[^\n]*?<\|message\|>|<\|(return|end)\|>\s*$/g;
/** A chat template may open the block itself, so that the reply only closes it. A tag within a sentence is text. */
const ONLY_CLOSED = /(?<![`"' ])<\/(\w+:)?think>|<\/(\w+:)?think>(?=\s*[\n{[])/;

/** A reply without the reasoning at its start. A mark that `isAskedFor` belongs to the answer, and stays. */
export function withoutReasoning(text: string, isAskedFor: (mark: string) => boolean): string {
  const start = text.trimStart();
  const [open, close] = MARKS.find(([mark]) => start.startsWith(mark)) ?? [];
  if (open && close) {
    if (isAskedFor(open)) return text;
    const end = start.indexOf(close);
    if (end < 0) return "";
    const rest = start.slice(end + close.length).trimStart();
    if (close === "<|channel|>final") return rest.replace(FINAL_MESSAGE, "");
    return MARKS.some(([mark]) => rest.startsWith(mark)) ? withoutReasoning(rest, isAskedFor) : rest;
  }
  const closed = ONLY_CLOSED.exec(text);
  if (!closed || isAskedFor(closed[0]) || text.slice(0, closed.index).includes(closed[0].replace("/", ""))) return text;
  return text.slice(closed.index + closed[0].length).trimStart();
}
