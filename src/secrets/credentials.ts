import { isRecord } from "../data/json.js";

const CREDENTIAL_NAME = /((api|access|private|secret)[_-]?key|secret|password)s?$|^authorization$/i;
const VARIABLE_NAME = /^[A-Z\d_]+_KEY$/;
const TOKEN_NAME = /token$/i;
const PAGING_TOKEN = /(page|next|continuation|sync)[_-]?token$/i;
/** Names under which a token may as well be a coin, a design token or a piece of text. */
const ANY_TOKEN =
  /^((from|to|in|out|input|output|source|target|base|quote|buy|sell|pay|payment|reward|fee|native|collateral|design|colou?r|start|stop|end|bos|eos|pad|unk|mask)[_-]?)?token$/i;
/** `USDC-ERC20`, `wstETH/USD`, `color.blue.500`, `1INCH`, a contract's address, `<|endoftext|>`. */
const TOKEN_LABEL =
  /^(?=.{1,24}$)([A-Za-z]{1,10}\d{0,4}|\d[A-Za-z]{1,6})([-_./: ]\(?([A-Za-z]{1,10}\d{0,4}|\d{1,4})\)?)+$|^\d?[a-z]{0,3}[A-Z]{2,6}\d{0,3}$|^0x[\da-fA-F]{40}$|^<.*>$/;
const PLAIN_WORDS = /^[\p{L} ]{1,19}$/u;
/** Anything shorter would be found, and replaced, in ordinary text. */
export const LONG_ENOUGH = /^.{8}|^(?=.*\d)(?=.*\p{L}).{6}/su;
const FLAG = /^--([\w-]+)(?:=(.*))?$/s;

/**
 * The texts in `value` that are named as credentials: by their key, by their `name` as in an MCP server's `env`, by a
 * command line's flag, or by their place in a URL. JSON in a text is searched too.
 */
export function credentialsIn(value: unknown, name = ""): string[] {
  if (typeof value === "string") return isCredentialName(name, value) ? usable(value) : within(value);
  if (Array.isArray(value)) return value.flatMap((item, at) => credentialsIn(item, bareFlag(value[at - 1]) ?? name));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    credentialsIn(item, key === "value" && typeof value.name === "string" ? value.name : key),
  );
}

/** The settings of a request that may hold a credential. */
export function serversOf({ mcpServers, backends }: { mcpServers?: unknown; backends?: unknown }): unknown {
  return [mcpServers, backends];
}

/** Whether `text`, though it is named as a token, gives no access: it turns a page, or is the label of something. */
export function isNoAccessToken(name: string, text: string): boolean {
  return (
    PAGING_TOKEN.test(name) || (ANY_TOKEN.test(name) && TOKEN_LABEL.test(text) && !/tok|secret|key|pass/i.test(text))
  );
}

function isCredentialName(name: string, text: string): boolean {
  if (CREDENTIAL_NAME.test(name) || VARIABLE_NAME.test(name)) return true;
  return TOKEN_NAME.test(name) && !PLAIN_WORDS.test(text) && !isNoAccessToken(name, text);
}

function usable(text: string): string[] {
  const credential = text.replace(/^(Bearer|Basic) /i, "");
  return LONG_ENOUGH.test(credential) && !credential.includes("[redacted:") && !FLAG.test(text) ? [credential] : [];
}

function bareFlag(item: unknown): string | undefined {
  const [, name, value] = (typeof item === "string" && FLAG.exec(item)) || [];
  return value === undefined ? name : undefined;
}

function within(text: string): string[] {
  const [, flag, value] = FLAG.exec(text) ?? [];
  if (value !== undefined) return credentialsIn(value, flag);
  if (/^[\w+]+:\/\/\S+$/.test(text)) {
    const password = /^[^/]+\/\/[^/:]*:([^/]+)@/.exec(text)?.[1];
    const query = [...text.matchAll(/[?&]([\w-]+)=([^&#]+)/g)].flatMap(([, key, item]) => credentialsIn(item, key));
    // A password such as "postgres" is a default, and a word of the prompts.
    return [...credentialsIn(password, "accessToken"), ...query];
  }
  if (!text.startsWith("{")) return [];
  try {
    return credentialsIn(JSON.parse(text));
  } catch {
    return [];
  }
}
