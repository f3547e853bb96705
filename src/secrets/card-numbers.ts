import { isRecord } from "../data/json.js";

/** Digits in a run, or in the groups that cards are printed in, that are no part of a longer word or number. */
const DIGITS =
  /(?<=^|\W|\\[nrt])(?<!\d[.-])[2-6]\d{3}(?:\d{9,15}|([ \u00a0-])(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}\1\d{4}(?<tail>\1\d{3}\b)?))(?!\w|[.-]\d)/g;
const MAY_HOLD_ONE = /\d{4}[ \u00a0-]?\d{4}/;
/** Each issuer's first digits and lengths: Visa, Mastercard, American Express, Diners, JCB, Discover, UnionPay, Maestro. */
const ISSUED = [
  /^4(\d{12}|\d{15}|\d{18})$/,
  /^(5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}$/,
  /^3[47]\d{13}$/,
  /^3(0[0-5]|[689]\d)(\d{11}|\d{13})$/,
  /^35(2[89]|[3-8]\d)\d{12}$/,
  /^(6011|64[4-9]\d|6[25]\d\d|5018|5020|5038|5893|6304|6759|676[1-3])\d{12,15}$/,
];
const CARD_WORD = /card|visa|amex|maestro|credit|debit|(?<![a-z])(pan|cc)(?![a-z])/i;
/** What comes right before an id: its name, or the start of a code or a path. */
const ID_NAME =
  /((?<![a-z])(ids?|ref|order|invoice|tracking|serial|timestamp)|reference)[\W_]*(number|no|is)?\W*$|[\w][/-]$|#$/i;
const CAMEL_ID = /[a-z]I[dD]s?\W*$/;
const NAME_LENGTH = 24;

/** The numbers of payment cards in the texts of `value`, as they are written there. */
export function cardNumbersIn(value: unknown, key = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => cardNumbersIn(item, key));
  if (isRecord(value)) return Object.entries(value).flatMap(([name, item]) => cardNumbersIn(item, name));
  if (typeof value !== "string" || !MAY_HOLD_ONE.test(value)) return [];
  return [...value.matchAll(DIGITS)].flatMap(({ 0: written, index, groups }) => {
    const before = index === 0 ? key : value.slice(Math.max(0, index - NAME_LENGTH), index);
    if (/^\d+$/.test(written) && !CARD_WORD.test(before) && mayBeId(written, before)) return [];
    // A last group of three may be the security code.
    return [written, written.slice(0, written.length - (groups?.tail?.length ?? 0))].find(isCardNumber) ?? [];
  });
}

/** One id in ten passes the checksum. Barcodes have 13 digits, and 64-bit ids up to 19. */
function mayBeId(digits: string, before: string): boolean {
  return digits.length < 14 || digits.length > 16 || ID_NAME.test(before) || CAMEL_ID.test(before);
}

function isCardNumber(written: string): boolean {
  const digits = written.replace(/\D/g, "");
  const luhn = [...digits].reverse().reduce((sum, digit, at) => {
    const weighted = Number(digit) * (at % 2 ? 2 : 1);
    return sum + (weighted > 9 ? weighted - 9 : weighted);
  }, 0);
  return luhn % 10 === 0 && ISSUED.some((issuer) => issuer.test(digits));
}
