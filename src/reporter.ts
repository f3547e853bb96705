export { EvalsReporter as default } from "./vitest/reporter.js";
