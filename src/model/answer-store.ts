import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { errorCode, errorMessage, WorkflowError } from "../data/errors.js";
import { readAnswerFile, type StoredAnswer } from "./answer-file.js";

const MODES = ["auto", "strict", "record", "off"] as const;

/** `auto` buys what is missing, `strict` buys nothing, `record` buys everything anew, `off` ignores the folder. */
type ReplayMode = (typeof MODES)[number];

/** An answer, and whether its asker paid for it. */
export interface Found {
  answer: StoredAnswer;
  bought: boolean;
}

/** A folder of answers that were paid for. */
export interface AnswerStore {
  readonly folder: string;
  readonly mode: ReplayMode;
  /** The answer that the mode allows to reuse. */
  find(key: string): StoredAnswer | undefined;
  /** Calls `buy`, unless the answer is stored or is being bought already. `bought` says whether it did. */
  findOrBuy(key: string, buy: () => Promise<StoredAnswer>, signal?: AbortSignal): Promise<Found>;
  /** Throws `ANSWERS_UNWRITABLE` if an answer bought now could not be kept. */
  assertWritable(): void;
}

const NEW_FILE_AFTER_BYTES = 16 * 2 ** 20;
const LOOK_AGAIN_MS = 20;

/**
 * The answers in `folder`, which is made only when one is bought. In the mode `record`, those bought after `since` are
 * this run's own, and are reused.
 */
export function openAnswers(folder: string, options: { mode?: ReplayMode; since?: string } = {}): AnswerStore {
  const { mode = modeFromEnvironment(), since = new Date().toISOString() } = options;
  const store = new FolderStore(resolve(folder), mode, since);
  store.refresh();
  return store;
}

function modeFromEnvironment(): ReplayMode {
  const value = process.env.VITEST_EVALS_REPLAY_MODE || "auto";
  const mode = MODES.find((known) => known === value);
  if (mode) return mode;
  throw new Error(`VITEST_EVALS_REPLAY_MODE is "${value}". Set it to one of ${MODES.join(", ")}.`);
}

const stampOf = (stats: Stats): string => `${stats.size}:${stats.mtimeMs}`;

/** Appends only to a file of its own, so two runs never interleave, nothing follows a torn record, and branches merge. */
class FolderStore implements AnswerStore {
  readonly #files = new Map<string, { stamp: string; answers: StoredAnswer[]; fresh: boolean }>();
  readonly #index = new Map<string, { answer: StoredAnswer; fresh: boolean }>();
  readonly #buying = new Map<string, { ended: Promise<unknown>; signal: AbortSignal | undefined }>();
  #refreshedAt = 0;
  #own: string | undefined;
  #failure: WorkflowError | undefined;

  constructor(
    readonly folder: string,
    readonly mode: ReplayMode,
    readonly since: string,
  ) {}

  find(key: string): StoredAnswer | undefined {
    // Another suite may have bought it since.
    if (!this.#index.has(key) && performance.now() - this.#refreshedAt > LOOK_AGAIN_MS) this.refresh();
    const { answer, fresh } = this.#index.get(key) ?? {};
    return this.mode !== "record" || fresh || (answer && answer.at > this.since) ? answer : undefined;
  }

  async findOrBuy(key: string, buy: () => Promise<StoredAnswer>, signal?: AbortSignal): Promise<Found> {
    for (let other = this.#buying.get(key); other && !other.signal?.aborted; other = this.#buying.get(key)) {
      await other.ended;
    }
    if (!this.find(key)) this.refresh();
    const stored = this.find(key);
    if (stored) return { answer: stored, bought: false };
    const buying = buy()
      .then((answer) => this.#add(answer))
      .finally(() => this.#buying.get(key) === purchase && this.#buying.delete(key));
    const purchase = { ended: buying.catch(() => {}), signal };
    this.#buying.set(key, purchase);
    return { answer: await buying, bought: true };
  }

  assertWritable(): void {
    if (this.#failure) throw this.#failure;
    if (this.mode === "off" || this.#own) return;
    this.#write((file) => {
      try {
        appendFileSync(file, "\n");
      } finally {
        rmSync(file, { force: true });
      }
    });
  }

  /** Has handed the answer to the operating system by the time it returns. */
  #add(answer: StoredAnswer): StoredAnswer {
    this.#index.set(answer.key, { answer, fresh: true });
    if (this.mode === "off") return answer;
    this.#write((file) => {
      appendFileSync(file, `${JSON.stringify(answer)}\n`);
      const stats = statSync(file);
      const answers = this.#files.get(file)?.answers ?? [];
      answers.push(answer);
      this.#files.set(file, { stamp: stampOf(stats), answers, fresh: true });
      if (stats.size > NEW_FILE_AFTER_BYTES) this.#own = undefined;
    });
    return answer;
  }

  refresh(): void {
    if (this.mode === "off") return;
    const present = new Map(this.#list());
    const stale = [...this.#files].filter(([file, { stamp }]) => {
      const stats = present.get(file);
      return !stats || stampOf(stats) !== stamp;
    });
    const unread = [...present].filter(([file, stats]) => this.#files.get(file)?.stamp !== stampOf(stats));
    const read = unread.map(([file, stats]) => ({ file, stats, answers: readAnswerFile(file, stats.size) }));
    for (const [file] of stale) {
      this.#files.delete(file);
      if (file === this.#own) this.#own = undefined;
    }
    for (const { file, stats, answers } of read)
      this.#files.set(file, { stamp: stampOf(stats), answers, fresh: false });
    if (stale.length + read.length > 0) this.#reindex();
    this.#refreshedAt = performance.now();
  }

  #list(): [string, Stats][] {
    if (!existsSync(this.folder) || !statSync(this.folder).isDirectory()) return [];
    return readdirSync(this.folder)
      .filter((name) => name.endsWith(".jsonl") && !name.startsWith("."))
      .sort()
      .flatMap((name): [string, Stats][] => {
        const stats = statSync(join(this.folder, name), { throwIfNoEntry: false });
        // Leaves out another run's test of the disk, a lone line break that is gone at once.
        return stats && stats.size > 1 ? [[join(this.folder, name), stats]] : [];
      });
  }

  /** The newest answer wins, but a run keeps to what it bought itself. */
  #reindex(): void {
    this.#index.clear();
    for (const { answers, fresh } of this.#files.values()) {
      for (const answer of answers) {
        const held = this.#index.get(answer.key);
        const wins = !held || (held.fresh === fresh ? answer.at >= held.answer.at : fresh);
        if (wins) this.#index.set(answer.key, { answer, fresh });
      }
    }
  }

  #write(write: (file: string) => void): void {
    const name = (): string =>
      `${new Date().toISOString().replace(/[-:]|\..*/g, "")}-${randomBytes(4).toString("hex")}`;
    try {
      this.#own ??= join(this.folder, `${name()}.jsonl`);
      try {
        write(this.#own);
      } catch (error) {
        if (errorCode(error) !== "ENOENT") throw error;
        mkdirSync(this.folder, { recursive: true });
        write(this.#own);
      }
    } catch (cause) {
      this.#own = undefined;
      this.#failure = new WorkflowError(
        `${this.folder}: answers cannot be stored (${errorMessage(cause)}), so no more are bought. ` +
          "Free some space, or set `answers` to a folder that can be written, and run again.",
        "ANSWERS_UNWRITABLE",
        { cause },
      );
      throw this.#failure;
    }
  }
}
