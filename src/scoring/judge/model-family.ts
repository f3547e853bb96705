import { own } from "../../data/json.js";

/** Each maker, and the words by which its models are known. */
const MODELS: Record<string, string> = {
  anthropic: "anthropic|claude|opus|opusplan|sonnet|haiku",
  openai: "gpt|chatgpt|codex|o[134](?!\\d)",
  google: "gemini|gemma|codegemma|palm",
  meta: "llama|codellama",
  mistral: "mistral|mixtral|ministral|codestral|devstral|magistral|pixtral",
  alibaba: "qwen|qwq|qvq",
  deepseek: "deepseek",
  xai: "grok",
  microsoft: "phi",
  ibm: "granite",
  huggingface: "smollm|smolvlm",
  cohere: "command|aya",
  amazon: "nova|titan",
  moonshot: "kimi",
  zhipu: "glm|chatglm",
  minimax: "minimax",
  nvidia: "nemotron",
  ai21: "jamba",
  allenai: "olmo",
  tii: "falcon",
  liquid: "lfm",
  baidu: "ernie",
};

/** Routes that serve one maker, unless the id names another. `openai/`, `azure/` and `openrouter/` serve many. */
const ROUTES: Record<string, string> = {
  anthropic: "anthropic",
  claude: "anthropic",
  codex: "openai",
  google: "google",
  gemini: "google",
};

/**
 * The maker of the model that `spec` names, whatever the route to it; `undefined` if that is not known.
 * `declared` maps a spec, or a model's id without its route, to a family, and takes precedence.
 */
export function modelFamily(spec: string, declared: Record<string, string> = {}): string | undefined {
  const segments = spec.split("/");
  const given = segments.map((_, at) => own(declared, segments.slice(at).join("/"))).find(Boolean);
  if (given) return makerIn(given) ?? given.toLowerCase().replace(/[\s_-]/g, "");
  const [route = "", ...rest] = segments;
  const named = (rest.length > 0 ? rest : segments).map(makerIn).findLast(Boolean);
  return named ?? own(ROUTES, route.toLowerCase());
}

/** The first of `judges` from a maker other than every candidate's, since a model favours its own family's text. */
export function chooseJudge(judges: string[], candidates: string[], declared?: Record<string, string>): string {
  const familyOf = (spec: string): string => {
    const family = modelFamily(spec, declared);
    if (family) return family;
    throw new Error(
      `The maker of ${spec} is not known, and a judge must not share a candidate's. ` +
        `Declare it: families: { ${JSON.stringify(spec)}: "its maker" }.`,
    );
  };
  if (judges.length === 0) throw new Error("The list of judges is empty. Name a model in judge, or leave it out.");
  const taken = new Set(candidates.map(familyOf));
  const judge = judges.find((spec) => !taken.has(familyOf(spec)));
  if (judge !== undefined) return judge;
  throw new Error(
    `No judge is outside the family of ${[...new Set(candidates)].join(", ")}: ` +
      `${judges.map((spec) => `${spec} is ${familyOf(spec)}`).join(", ")}. Add another maker's model to judge.`,
  );
}

/** The first name in an id wins: `deepseek-r1-distill-qwen` is DeepSeek's. */
function makerIn(id: string): string | undefined {
  return Object.entries(MODELS)
    .map(([maker, names]) => ({ maker, at: id.search(new RegExp(`(?<![a-z0-9])(?:${names})(?![a-z])`, "i")) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at)[0]?.maker;
}
