import type { TracedCall } from "./traced-call.js";

/** The router's names for providers, by the start of what traces call them. */
const PROVIDERS: [RegExp, string][] = [
  [/^(aws|amazon.bedrock|bedrock)/, "bedrock"],
  [/^(gcp|google|gemini|vertex)/, "google"],
  [/^az/, "azure"],
  [/^mistral/, "mistral"],
  [/^x_ai/, "xai"],
];
/** For a trace that does not name the provider. */
const MAKERS: [RegExp, string][] = [
  [/^(gpt-(?!oss)|chatgpt-|o\d\b)/, "openai"],
  [/^claude-/, "anthropic"],
  [/^gemini-/, "google"],
  [/^(\w+\.)?(anthropic|amazon|meta)\./, "bedrock"],
];

/** The spec by which the router knows a call's model: `openai.responses` and `gpt-4.1` give `openai/gpt-4.1`. */
export function specOf({ provider = "", model: asked, modelResolved = "" }: TracedCall): string | undefined {
  // The ADK gives its own name, whatever model it calls.
  const [first = ""] = provider === "gcp.vertex.agent" ? [] : provider.toLowerCase().split(".");
  // A trace may not say that OpenAI's client called Azure. Then only the reply tells what is behind a deployment's name.
  const isDeployment =
    (first === "" || first === "openai") &&
    /^[\w.-]+$/.test(asked ?? "") &&
    !nameIn(MAKERS, asked ?? "") &&
    /^(gpt-|o\d).*\d{4}-\d\d-\d\d$/.test(modelResolved);
  const model = (isDeployment ? modelResolved : asked)?.replace(/^(projects\/.*\/)?models\//, "");
  const name = nameIn(PROVIDERS, first) ?? (first || nameIn(MAKERS, model ?? ""));
  return !model || !name || model.startsWith(`${name}/`) ? model : `${name}/${model}`;
}

function nameIn(names: [RegExp, string][], text: string): string | undefined {
  return names.find(([start]) => start.test(text))?.[1];
}
