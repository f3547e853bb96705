// How the benchmark takes time and memory.
import { existsSync, readdirSync, readFileSync } from "node:fs";

const TICKS_A_SECOND = 100;
const SAMPLE_EVERY_MS = 100;
const HAS_PROC = existsSync("/proc/self/stat");

/** The fields of a process's `stat` that follow its name. */
const statOf = (pid) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").map(Number);

/** Milliseconds of user and system time, of all child processes that have ended. */
function childrenCpu() {
  const [user, system] = HAS_PROC ? statOf("self").slice(13, 15) : [];
  return ((user + system) * 1000) / TICKS_A_SECOND;
}

/** The resident size of a process and all its descendants, in MiB. */
function residentSize(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    const own = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
    return children.reduce((sum, child) => sum + residentSize(child), own);
  } catch {
    return HAS_PROC ? 0 : Number.NaN;
  }
}

/** The time on the clock, the CPU time and the peak memory of a process that `start` starts. It must succeed. */
export async function measured(start) {
  const [began, cpu] = [performance.now(), childrenCpu()];
  const { pid, ended } = start();
  let mebibytes = 0;
  const timer = setInterval(() => {
    mebibytes = Math.max(mebibytes, residentSize(pid));
  }, SAMPLE_EVERY_MS);
  const { code, output } = await ended.finally(() => clearInterval(timer));
  if (code !== 0) throw new Error(output.slice(-4000));
  return { ms: performance.now() - began, cpu: childrenCpu() - cpu, mebibytes };
}

/** The time on the clock that some work in this process takes. */
export async function timed(work) {
  const began = performance.now();
  await work();
  return { ms: performance.now() - began };
}

/** For each of some works, the median of each of its figures. They run in turn, after one round that is not counted.
 * With the variable ONCE, each runs just once. */
export async function race(rounds, ...works) {
  if (process.env.ONCE) {
    const once = [];
    for (const work of works) once.push(await work());
    return once;
  }
  const taken = works.map(() => []);
  for (let round = 0; round <= rounds; round++) for (const [at, work] of works.entries()) taken[at].push(await work());
  const median = (figures) => figures.sort((a, b) => a - b)[figures.length >> 1];
  return taken.map(([first, ...counted]) =>
    Object.fromEntries(Object.keys(first).map((name) => [name, median(counted.map((one) => one[name]))])),
  );
}

export const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
export const times = (ratio) => `${ratio.toFixed(2)}×`;
export const memory = ({ mebibytes }) => `${Math.round(mebibytes)} MiB`;
