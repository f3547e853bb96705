/** Eval files, for Vitest's `include`. */
export const EVAL_GLOB = "**/*.eval.?(c|m)[jt]s?(x)";

/** Matches the path of an eval file. */
export const EVAL_FILE = /\.eval\.[cm]?[jt]sx?$/;
