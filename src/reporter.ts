export { EvalsReporter as default } from "./vitest/reporting/reporter.js";
