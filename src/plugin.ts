export { evalsPlugin, type PluginOptions } from "./vitest/plugin.js";
