import { spawn } from "node:child_process";
import { once } from "node:events";
import { errorMessage, WorkflowError } from "../data/errors.js";
import { type Json, jsonIn } from "../data/json.js";
import type { AppContext } from "./app.js";

const KEPT_OF_STDERR = 2000;
const HAS_GROUPS = process.platform !== "win32";

/** Runs a command on `args`, and gives the JSON that it wrote. However it ends, all that it started ends with it. */
export async function runCommand(
  [file = "", ...operands]: string[],
  args: Json | undefined,
  { env, signal, cwd }: AppContext & { cwd: string },
): Promise<Json> {
  const child = spawn(file, operands, { cwd, env, detached: HAS_GROUPS });
  await once(child, "spawn").catch((cause) => {
    throw new WorkflowError(`The app cannot be started (${errorMessage(cause)}). Check its command.`, "APP_NOT_FOUND");
  });
  // A process that is killed runs no clean-up, but its pipes close. This waits for that, and then ends the app's group.
  const janitor = HAS_GROUPS
    ? spawn("sh", ["-c", `read _; kill -9 -${child.pid}`], { detached: true, stdio: ["pipe", "ignore", "ignore"] })
    : undefined;
  const ended = once(janitor ?? child, "exit");
  const closed = once(child, "close", { signal }).catch(() => {});
  const printed = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    printed.stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text) => {
    printed.stderr = (printed.stderr + text).slice(-KEPT_OF_STDERR);
  });
  // An app need not read its arguments.
  child.stdin.on("error", () => {}).end(`${JSON.stringify(args ?? null)}\n`);

  const [code, killedBy] = await once(child, "exit", { signal }).catch(() => []);
  if (janitor) janitor.stdin.end();
  else child.kill();
  await Promise.all([ended, closed]);

  // Many apps log to standard output before they give their result.
  const output = printed.stdout.trim();
  const [result] = [output, output.slice(output.lastIndexOf("\n") + 1)].map(jsonIn).filter((one) => one !== undefined);
  if (code === 0 && result !== undefined) return result as Json;
  const ending = signal.aborted ? errorMessage(signal.reason) : `it ended with ${killedBy ?? `the code ${code}`}.`;
  const why = code === 0 ? "it wrote no JSON on standard output." : ending;
  const stderr = printed.stderr.trim();
  throw new Error(stderr ? `${why} Its standard error ends:\n${stderr}` : why);
}
