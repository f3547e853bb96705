import type { AgentRunner } from "../runner.js";
import { chatApi } from "./chat-api.js";
import { openai } from "./openai.js";
import type { OpenAIOptions, Provider, ProviderOptions } from "./provider.js";
import { providerRunner } from "./provider-runner.js";

const google: Provider = {
  ...openai,
  name: "google",
  officialURL: "https://generativelanguage.googleapis.com/v1beta/openai",
  keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
  urlVariables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL", "GOOGLE_BASE_URL"],
  pathOf: (given) => given.replace(/^(\/v1beta)?$/, "/v1beta/openai"),
  apis: () => [chatApi],
};

const azure: Provider = {
  ...openai,
  name: "azure",
  officialURL: undefined,
  keyVariables: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
  urlVariables: ["AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"],
  pathOf: (given) => given.replace(/(\/openai(\/v1|\/deployments\/.*)?)?$/, "/openai/v1"),
};

const openrouter: Provider = {
  ...openai,
  name: "openrouter",
  officialURL: "https://openrouter.ai/api/v1",
  keyVariables: ["OPENROUTER_API_KEY"],
  urlVariables: ["OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"],
  pathOf: (given) => given || "/api/v1",
  apis: () => [chatApi],
};

/** Answers through the Gemini API, in its form of OpenAI's Chat Completions. */
export function googleRunner(options: ProviderOptions = {}): AgentRunner {
  return providerRunner(google, options);
}

/** Answers through the v1 API of an Azure resource. The model is the name of a deployment. */
export function azureRunner(options: OpenAIOptions = {}): AgentRunner {
  return providerRunner(azure, options);
}

/** Answers through OpenRouter, whose models have names such as `moonshotai/kimi-k2`. */
export function openrouterRunner(options: ProviderOptions = {}): AgentRunner {
  return providerRunner(openrouter, options);
}
