// Users' projects in a temporary folder, with the package built into their node_modules.
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const REPOSITORY = fileURLToPath(new URL("..", import.meta.url));
const CONFIG = 'import { evalsPlugin } from "agentprism-evals/plugin";\nexport default { plugins: [evalsPlugin()] };\n';
const INHERITED = /^(PATH|HOME|TMPDIR|LANG|NODE_EXTRA_CA_CERTS)$/;

/** Builds the package once, in a new folder in `parent`, for any number of projects. */
export function openSandbox(parent = tmpdir()) {
  const root = fs.realpathSync(fs.mkdtempSync(join(parent, "evals-sandbox-")));
  const own = join(root, "node_modules", "agentprism-evals");
  fs.mkdirSync(own, { recursive: true });
  for (const name of fs.readdirSync(join(REPOSITORY, "node_modules")).filter((one) => !one.startsWith("."))) {
    fs.symlinkSync(join(REPOSITORY, "node_modules", name), join(root, "node_modules", name));
  }
  for (const file of ["package.json", "evals/starter.yaml"]) fs.cpSync(join(REPOSITORY, file), join(own, file));
  const run = (tool, ...args) => execFileSync(join(REPOSITORY, "node_modules/.bin", tool), args, { cwd: REPOSITORY });
  run("rolldown", "--config", "--dir", join(own, "dist"));
  return {
    /** Compiles the source file by file into a folder of the package, and gives its path. */
    compile(folder, ...flags) {
      run("tsc", "--outDir", join(own, folder), "--noCheck", ...flags);
      return join(own, folder);
    },
    project: (files) => projectIn(fs.mkdtempSync(join(root, "my projéct ")), files),
    remove: () => fs.rmSync(root, { recursive: true, force: true }),
  };
}

function projectIn(root, files = {}) {
  const path = (name) => join(root, name);
  const read = (name) => fs.readFileSync(path(name), "utf8");
  const write = (more) => {
    for (const [name, text] of Object.entries(more)) {
      fs.mkdirSync(dirname(path(name)), { recursive: true });
      fs.writeFileSync(path(name), text);
    }
  };
  const start = (script, args, env) => {
    const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
    const options = { cwd: root, env: { ...Object.fromEntries(inherited), NO_COLOR: "1", ...env }, detached: true };
    const child = spawn(process.execPath, [join(root, "../node_modules", script), ...args], options);
    const printed = { stdout: "", output: "" };
    child.stdout.on("data", (text) =>
      Object.assign(printed, { stdout: printed.stdout + text, output: printed.output + text }),
    );
    child.stderr.on("data", (text) => Object.assign(printed, { output: printed.output + text }));
    const ended = new Promise((resolve) => child.on("close", (code) => resolve({ code, ...printed })));
    return { pid: child.pid, ended, printed, signal: (name) => process.kill(-child.pid, name) };
  };
  /** The calls that simulated runners have noted. */
  const calls = () =>
    fs.existsSync(path("calls.log"))
      ? read("calls.log")
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];

  write({ "package.json": '{ "type": "module" }', "vitest.config.js": CONFIG, ".gitignore": "calls.log\n", ...files });
  fs.cpSync(join(REPOSITORY, "test/simulated.js"), path("simulated.js"));
  const startVitest = (args = ["run", "evals/"], env = {}) => start("vitest/vitest.mjs", args, env);
  return {
    root,
    path,
    read,
    write,
    calls,
    start,
    startVitest,
    cli: (args, env) => start("agentprism-evals/dist/cli/main.js", args, env).ended,
    /** Runs Vitest, and gives what it printed and reported, and the calls that it made. */
    async vitest(args, env) {
      const before = calls().length;
      const ended = await startVitest(args, env).ended;
      const file = ".agentprism-evals/report.json";
      const report = fs.existsSync(path(file)) ? JSON.parse(read(file)) : undefined;
      return { ...ended, report, suite: report?.suites[0], calls: calls().slice(before) };
    },
  };
}
