import { cutShared, excerpt } from "../../data/excerpt.js";
import type { Json } from "../../data/json.js";
import { redactor } from "../../secrets/secrets.js";
import type { Trial } from "../../verdict/trial.js";

/** How many characters a report may give to one text of a trial, and to one of a case. */
export interface Room {
  trial: number;
  case: number;
}

/** A suite's texts of one kind take about this many characters together, unless each is cut to the shortest. */
const LENGTH = { together: 2_000_000, shortest: 200, longest: 20_000, task: 4000 };
const MOST_ITEMS = 20;

/** The room for each text in a suite that may have so many trials and cases. */
export function roomFor(trials: number, cases: number): Room {
  const shareOf = (count: number): number =>
    Math.round(Math.min(Math.max(LENGTH.together / count, LENGTH.shortest), LENGTH.longest));
  return { trial: shareOf(trials), case: shareOf(cases) };
}

/** A trial as it is logged: without secrets, and with excerpts of its long texts. */
export function trialExcerpt(whole: Trial, room: number): Trial {
  const trial = redactor()(whole);
  const few = <T>(items: T[]): T[] => items.slice(0, Math.min(MOST_ITEMS, Math.ceil(room / LENGTH.shortest) + 1));
  const cut = <T>(value: T, among: unknown[]): T => excerpt(value, Math.max(room / among.length, LENGTH.shortest / 2));
  const differences = few(trial.differences);
  return {
    ...trial,
    answer: excerpt(trial.answer, room),
    diff: excerpt(trial.diff, room),
    reason: excerpt(trial.reason, Math.max(room, LENGTH.shortest * 4)),
    differences: differences.map((one) => ({
      ...one,
      reference: cut(one.reference, differences),
      answer: cut(one.answer, differences),
    })),
    ...(differences.length < trial.differences.length && {
      differing: [...new Set(trial.differences.map(({ kind, field }) => `${kind} ${field}`))],
    }),
    findings: trial.findings?.map(({ missed, added, ...rest }) => ({
      ...rest,
      missed: few(missed).map((item) => cut(item, missed)),
      added: few(added).map((item) => cut(item, added)),
    })),
  };
}

/** Makes the function that gives the tasks of a few other cases, which show what part of a task is its own. */
export function otherTasks<T>(cases: T[], taskOf: (one: T) => string): (task: string) => string[] {
  const tasks = [0, cases.length >> 1, cases.length - 1].flatMap((at) => cases.slice(at, at + 1).map(taskOf));
  return (task) => tasks.filter((other) => other !== task);
}

/** A case's texts as they are logged. A long task first loses what it shares with the `others`. */
export function caseExcerpt(
  texts: { task: string; reference: Json },
  others: string[],
  room: number,
): { task: string; reference: Json } {
  const { task, reference } = redactor()(texts);
  const length = Math.min(room, LENGTH.task);
  return { task: excerpt(cutShared(task, others, length), length), reference: excerpt(reference, room) };
}
