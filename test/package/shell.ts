import { exec } from "node:child_process";

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(VITEST|npm_(package|lifecycle|config_local))|_API_KEY$/.test(name),
);
const QUICK = { npm_config_audit: "false", npm_config_fund: "false", npm_config_prefer_offline: "true" };

/** Runs a command as a user would, and gives what it printed. If it fails, the error holds all its output. */
export function sh(cwd, command, more = {}) {
  // A missing answer must fail the test, and not be asked of whatever listens on the example's port.
  const env = {
    ...Object.fromEntries(inherited),
    ...QUICK,
    NO_COLOR: "1",
    VITEST_EVALS_REPLAY_MODE: "strict",
    ...more,
  };
  return new Promise((resolve, reject) =>
    exec(command, { cwd, env }, (error, stdout) =>
      error ? reject(new Error(error.message + stdout)) : resolve(stdout),
    ),
  );
}
