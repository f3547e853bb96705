import { isRecord } from "../data/json.js";
import { isNoAccessToken, LONG_ENOUGH } from "./credentials.js";

/** A secret that a text shows to be one. Each `occurrence` of it is to be redacted. */
export interface WrittenSecret {
  secret: string;
  /** The secret itself or, for one that ordinary text could hold too, the secret with what is written around it. */
  occurrence: string;
}

/**
 * A `:` or `=` after a name that may be a secret's. The name is read backwards from it, which is twice as quick.
 * Between the two may stand the end of an index or of bold text, a type, or the key `value` of a name and value.
 */
const ASSIGNMENT =
  /[:=](?<=(?<name>[\w-]{0,80}(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|key(?:_base)?|token|credentials?|auth(?:orization)?))(?<gap>\\{0,3}["']?(?:\]|\*\*|: ?str(?:ing)?|,?(?:\s|\\[rn]){0,40}\\{0,3}"?\bvalue\\{0,3}"?)?[ \t]{0,40}).)(?:(?<=:)=|(?<=:)\*\*(?= )|(?<==)>(?= ))?[ \t]*/gi;
/** A text without one of these gives a name to nothing, and has no URL. */
const SIGN = /[:=]/;
const QUOTED = /(?<quote>\\{0,3}["'`])(?<value>.{0,8192}?)(?<!\\)\k<quote>/y;
/** A bare value ends at a space, a quote, or a line break as JSON writes it. */
const BARE = /(?:(?:Bearer|Basic|Token) )?(?:[^\s"'`\\]|\\(?![nrt"'\\])){1,8192}/y;
/** In a query, a connection string or a call, more follows the value. */
const PARAMETER = /[^\s"'`\\&;,)\]}]{1,8192}/y;
const LINE_END = /[ \t]*(?:$|[\r\n#"'`]|\\+[nr"])/y;
const URL_PASSWORD = /:\/\/(?<user>[^\s:/"'\\]{0,128}):(?!\d+[?#,;)])(?<password>[^\s/"'\\]{1,256})@/g;

const VARIABLE = /^[A-Z][A-Z\d_]*$/;
const SURE_NAME =
  /(passw(or)?d|passphrase|secret|token|authorization|(api|access|private|secret|signing|encryption|master|account)[_-]?key(_base)?)$/i;
const SURE_VARIABLE = /_(PASS|PWD)$/;
const PUBLIC_NAME = /(public|publishable|idempotency|cache|partition|sort|object|routing|gpg)[_-]?key$/i;
const POSSIBLE_NAME = /[_-](key|pwd)$|(^|[_-])(pass|auth|credentials?)$/i;
const NAMED = new RegExp([SURE_NAME, POSSIBLE_NAME].map(({ source }) => source).join("|"), "i");
const SCHEME = /^(Bearer|Basic|Token) /;
const RANDOM = /^(?=.*\d)(?=.*[a-z])(?=.*[a-z\d]{12})\S{16,}$/i;

const WORD = /^(\p{Lu}?\p{Ll}{1,15}|\p{Lu}{1,15})$/u;
const NO_SECRET = [
  // What stands for a value: `$VAR`, `${…}`, `{{…}}`, `<your key>`, `%VAR%`, `****`, a mark.
  /^\$[a-z_]\w*$|\$[{(]|\{\{|\[redacted:/i,
  /^(<.*>|\{.*\}|\[.*\]|%.*%|\+.*\+)$|^[\s,)<]|\*{3}|x{5}|\.{3}|…|•/i,
  /(^|[_ -])(your|example|placeholder|dummy|redacted|todo|change[_ -]?(me|this|it)|replace[_ -]?(me|this|with))([_ -]|$)|[_ -]here$/i,
  // Defaults, settings and types.
  /^(pass(w(or)?d)?|secret|postgres|mysql|admin|root|guest|true|false|null|none|undefined|string|number|boolean|(en|dis)abled|required|optional|default|include)$/i,
  // Where a secret is kept: a variable's name, a path or an address.
  /^[A-Z]+(_[A-Z]+)+$/,
  /^(~|\.{0,2})\/[a-z._-]+(\/|$)|^[a-z-]+\/[a-z\d.:/_-]+$|^[a-z][\w+]*:\/\/|^arn:/,
];
/** A call or an index, a chain of properties, a name in camel case, or an operator. */
const CODE = [
  /^[!&*]?[A-Za-z_$][A-Za-z_$.?:]*(\d\d?[A-Za-z.]*)?[([<](["'`)\]]|[\w.$]*([)\]>,]|$))/,
  /^(process\.env|import\.meta|os\.environ|self|this)\.|^[A-Za-z_$]{1,30}([?!]?\.[A-Za-z_$]{1,40}\d?)+!?$/,
  /^[A-Z]?[a-z]+([A-Z][a-z]{2,})+$/,
  /^[=>:(]/,
];
/** Under a name in lower case, which source code uses most, so is any name, and whatever has brackets or commas. */
const LIKELY_CODE = /^[\w$.?!]*[([{}]|[,;]|^[a-z_]*_[a-z]+$|^\w+\.[A-Z][a-z]/;

/**
 * The secrets that the keys or the texts in `value` give a name to, as `env`, a `.env` file, YAML, a shell, JSON or source code
 * would, and the passwords in its URLs. It takes time in proportion to the length of the texts.
 */
export function writtenSecrets(value: unknown): WrittenSecret[] {
  const found: WrittenSecret[][] = [];
  const search = (item: unknown, name = ""): void => {
    if (Array.isArray(item)) for (const one of item) search(one);
    else if (isRecord(item)) {
      for (const key of Object.keys(item))
        search(item[key], key === "value" && typeof item.name === "string" ? item.name : key);
    } else if (typeof item === "string") {
      const secret = NAMED.test(name) ? item.replace(SCHEME, "") : "";
      if (isDistinct(secret) && isSecret(name, secret)) found.push([{ secret, occurrence: secret }]);
      else if (SIGN.test(item)) found.push(assignedIn(item), urlPasswordsIn(item));
    }
  };
  search(value);
  return found.flat();
}

function assignedIn(text: string): WrittenSecret[] {
  const found: WrittenSecret[] = [];
  let readTo = 0;
  for (const { 0: rest, index, groups: { name: written = "", gap = "" } = {} } of text.matchAll(ASSIGNMENT)) {
    // In JSON text, the `n` of a line break stands right before a name.
    const name = written.replace(/^(-+|[nrt](?=[A-Z]{2}))/, "");
    if (index < readTo || !NAMED.test(name)) continue;
    const [sign, start] = [gap + rest, index + rest.length];
    const quoted = readAt(QUOTED, text, start)?.groups;
    const bare = quoted ? undefined : readBare(text, start, name, sign);
    readTo = bare?.end ?? start;
    const value = quoted?.value ?? bare?.value ?? "";
    const secret = value.replace(SCHEME, "");
    if (!isSecret(name, secret)) continue;
    found.push({ secret, occurrence: isDistinct(secret) ? secret : name + sign + (quoted?.quote ?? "") + value });
  }
  return found;
}

/** A value without quotes, unless it is source code or the first word of a sentence. */
function readBare(text: string, start: number, name: string, sign: string): { value?: string; end: number } {
  const isVariable = VARIABLE.test(name);
  const run = readAt(sign === "=" && !isVariable ? PARAMETER : BARE, text, start)?.[0] ?? "";
  const end = start + run.length;
  const value = run.replace(/[,;.)]{1,3}$/, "");
  if (CODE.some((code) => code.test(value)) || (!isVariable && LIKELY_CODE.test(value))) return { end };
  const isSetting = sign === "=" || (readAt(LINE_END, text, end) !== null && !/[,;:{]$/.test(run));
  return isSetting || RANDOM.test(value) ? { value, end } : { end };
}

function urlPasswordsIn(text: string): WrittenSecret[] {
  return [...text.matchAll(URL_PASSWORD)].flatMap(({ 0: login, groups: { user, password = "" } = {} }) =>
    password === user || NO_SECRET.some((kind) => kind.test(password))
      ? []
      : { secret: password, occurrence: isDistinct(password) ? password : login },
  );
}

function isSecret(name: string, value: string): boolean {
  if (value.length < 6 || PUBLIC_NAME.test(name) || isNoAccessToken(name, value)) return false;
  if (NO_SECRET.some((kind) => kind.test(value))) return false;
  if (!SURE_NAME.test(name) && !SURE_VARIABLE.test(name)) return POSSIBLE_NAME.test(name) && RANDOM.test(value);
  if (/token$/i.test(name) && /^\d+$/.test(value)) return false;
  if (VARIABLE.test(name)) return true;
  // Parsers and themes have tokens too, so one that is not named for access must look made by a machine.
  if (/(?<!(api|auth|access|refresh|bearer|session|bot)[_-]?)token$/i.test(name))
    return /^(?=.*\d)(?=.*[a-z])[^\s#*]{8,}$/i.test(value);
  // Under a name in lower case, a word or a sentence is more often a label or a message.
  return !(WORD.test(value) || /\s|^\P{ASCII}+$|^_[A-Za-z]+$/u.test(value));
}

/** Whether a secret can be replaced wherever it stands, with no harm to ordinary text. */
function isDistinct(secret: string): boolean {
  return LONG_ENOUGH.test(secret) && !WORD.test(secret);
}

function readAt(sticky: RegExp, text: string, position: number): RegExpExecArray | null {
  sticky.lastIndex = position;
  return sticky.exec(text);
}
