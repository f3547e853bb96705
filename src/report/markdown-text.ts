import { shorten } from "../data/shorten.js";
import { plainLine } from "./plain-text.js";

const LONGEST_NAME = 200;
const LONGEST_SENTENCE = 2000;

/** What Markdown would act on even between `<code>` tags. An underscore inside a word is not among it. */
const MARKUP = /[&<>|`*[\]\\~@#$]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi;
/** A word, figure or sum of money, with the punctuation around it. */
const INERT_WORD =
  /^[("'“]*(?:[+−]?\$(?=\d))?[\p{L}\p{M}\p{N}→×·…−][\p{L}\p{M}\p{N}'’.,%/^=…–-]*[)"'”.,;:?!]*$|^\+\d+%$/u;
/** Words that GitHub links though they have no odd character: a host, an issue, a commit. */
const LINKED_WORD = /www\.|gh-\d|\b[\da-f]{7,40}\b/i;

/**
 * `text` as inline code. GitHub finds mentions, issue numbers and emoji after it has read the Markdown, so a backslash
 * stops none of them; it leaves code alone. Tags and entities, unlike backticks, read the same in a table or a summary.
 */
export function code(text: string, longest = LONGEST_NAME): string {
  return codeOf(plainLine(shorten(text, longest)));
}

/** A sentence on one line, with every word that could act as markup, and all that is between braces, set as code. */
export function prose(text: string): string {
  const runs: { inert: boolean; words: string[] }[] = [];
  let depth = 0;
  for (const word of plainLine(shorten(text, LONGEST_SENTENCE)).split(" ").filter(Boolean)) {
    const inert = depth === 0 && INERT_WORD.test(word) && !LINKED_WORD.test(word);
    depth = Math.max(0, depth + word.split("{").length - word.split("}").length);
    const last = runs.at(-1);
    if (last?.inert === inert) last.words.push(word);
    else runs.push({ inert, words: [word] });
  }
  const line = runs.map(({ inert, words }) => (inert ? words.join(" ") : codeOf(words.join(" ")))).join(" ");
  return line.replace(/(?<=^\d+)[.)](?= |$)/, "\\$&");
}

function codeOf(line: string): string {
  const escaped = line.replace(MARKUP, (character) => `&#${character.charCodeAt(0)};`);
  // An e-mail address is linked after entities are read, unless a tag splits it.
  return `<code>${escaped.replace(/(?<=\S&#64;)(?=\w)/g, "<wbr>")}</code>`;
}
