/** The zero of each script whose digits are read: full-width, Arabic, Persian and Devanagari. */
const ZEROS = [0xff10, 0x660, 0x6f0, 0x966];

/** Rewrites of LaTeX, Markdown and typography into the plain signs that `NUMBER` reads, in order. */
const REWRITES: [RegExp, string | ((found: string) => string)][] = [
  [/[０-９٠-٩۰-۹०-९]/g, (digit) => String(Math.min(...ZEROS.map((zero) => (digit.charCodeAt(0) - zero) >>> 0)))],
  [/[⁺⁻]?[⁰¹²³⁴-⁹]+/g, (power) => `^${power.normalize("NFKC")}`],
  [/[−–‒‐‑﹣－]/g, "-"],
  [/(?<=\d)[．٫](?=\d)/g, "."],
  [/\\!|\*\*|\\(?=[$%])/g, ""],
  [/\{([,.-])\}/g, "$1"],
  [/\\[,;: ]|(?<=\d)[~'’_٬](?=\d{3}(?!\d))|[\u00a0\u2009\u202f]/g, " "],
  [/\\(?:times|cdot)/g, "×"],
  [/\\(?:text|math)[a-z]{0,4}\{([^{}]*)\}/g, "$1"],
  [/(?<=\d) ?\\[dt]?frac\{(\d+)\}\{(\d+)\}/g, "⊕$1/$2"],
  [/\\[dt]?frac\{(-?[\d.,]+)\}\{([\d.,]+)\}/g, "$1/$2"],
  [/\^(?:\{([-+]?\d+)\}|\(([-+]?\d+)\))/g, "^$1$2"],
  // The power of a unit and the base of a numeral are no numbers of their own.
  [/(?<=\p{L})\^[-+]?\d+|(?<=\d)_\{\d+\}/gu, ""],
  [/(?<=[={] ?)- (?=\d)|\bnegative (?=\p{Sc}?\d)|(?<!\d )\bminus (?=\p{Sc}?\d)|(?:负|負|マイナス)(?=\d)/giu, " -"],
];

/** A hyphen that joins is no sign, as in `3-5`, `5%-10%` and `A-12`. Scripts without spaces join nothing with it. */
const MINUS =
  /(?<minus>(?:(?<![\p{L}\p{N}%)-])|(?<=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}]))-(?:\p{Sc} ?)?)?/u;
const DIGITS = /\d{1,3}(?: \d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\p{L}\p{N}.])\.\d+/u;
const NUMBER = new RegExp(
  `${MINUS.source}(?<digits>${DIGITS.source})` +
    String.raw`(?:(?:[eE]| ?[×x*·] ?10\^)(?<tens>[-+]?\d+)|\^(?<power>[-+]?\d+)|⊕(?<part>\d+)/(?<of>\d+)|(?<!/\d+)/(?<divisor>\d+(?:\.\d+)?)(?![\d/]|,\d))?`,
  "gu",
);

/** Ways to write one number, each with its decimal sign. The first that fits is taken, so `1,234` is over a thousand. */
const NOTATIONS: [RegExp, string][] = [
  [/^(\d*|[1-9]\d{0,2}([, ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$/, "."],
  [/^(\d+|[1-9]\d{0,2}([. ]\d{3})+)(,\d+)?$/, ","],
];

/** The last number in a text, as models write numbers in prose, Markdown and LaTeX. */
export function lastNumber(text: string): number | undefined {
  const plain = REWRITES.reduce((rest, [from, to]) => rest.replace(from, to as string), text);
  let last: RegExpExecArray | undefined;
  for (const found of plain.matchAll(NUMBER)) last = found;
  if (!last) return undefined;
  const { minus, digits = "", tens = 0, power = 1, part = 0, of = 1, divisor = 1 } = last.groups ?? {};
  const isPair = /^[([]\d+,\d\d?[)\]]$/.test(plain.slice(Math.max(0, last.index - 1), last.index + digits.length + 1));
  const decimal = isPair ? undefined : NOTATIONS.find(([notation]) => notation.test(digits))?.[1];
  // What is not one number is a list or a version, and a sign before it belongs to its first item.
  if (!decimal) return Number(/(?:(?<=,)\d+\.)?\d+$/.exec(digits.slice(-400))?.[0]);
  const figure = digits.replace(/\D/g, (sign) => (sign === decimal ? "." : ""));
  const size = Number(`${figure}e${tens}`) ** Number(power) / Number(divisor) + Number(part) / Number(of);
  return minus ? -size : size;
}
