import { createHash } from "node:crypto";
import { review } from "./browser/review.js";
import { html, Markup } from "./markup.js";
import { pageScript } from "./script.js";
import { STYLE } from "./style.js";

const KEYS = [
  ["a", "a", "Only A is right"],
  ["b", "b", "Only B is right"],
  ["e", "both", "Either is right"],
  ["n", "neither", "Neither is"],
  ["u", "undo", "Undo"],
];

/** Both sides are marked alike, since red and green would take a side. */
const OWN_STYLE = `
.sides del, .sides ins { background: var(--accent-wash); color: var(--accent); text-decoration: none; }
.sides th:first-child { width: 28%; }
.patches { table-layout: fixed; }
footer { position: sticky; bottom: 0; display: flex; flex-wrap: wrap; gap: 8px; justify-content: center; padding: 12px; background: var(--card);
  border-top: 1px solid var(--line); }
body { display: grid; grid-template: auto 1fr auto / 100%; min-height: 100vh; }
button:disabled { opacity: 0.4; }
kbd { font-weight: 700; margin-right: 6px; padding: 0 5px; border: 1px solid; border-radius: 4px; }`;

/** The page of `review`. It holds no data, and asks its server for one difference at a time. */
export function reviewPage(): string {
  const script = pageScript(`(${review})(dom, sides, turns, drawn);`);
  const digest = createHash("sha256").update(script).digest("base64");
  const buttons = KEYS.map(
    ([key, choice, text]) =>
      html`<button type="button" value="${choice}" aria-keyshortcuts="${key}"><kbd>${key}</kbd>${text}</button>`,
  );
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; connect-src 'self'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'">
<title>Review · agentprism-evals</title><style>${new Markup(STYLE + OWN_STYLE)}</style></head>
<body><header><h1>Which answer is right?</h1><p id="status" role="status"></p></header>
<main></main><footer>${buttons}</footer><script>${new Markup(script)}</script></body></html>
`.source;
}
