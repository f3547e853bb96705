import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { errorCode, errorMessage, WorkflowError } from "../../data/errors.js";
import { sha256 } from "../../data/json.js";
import { claimAnswer } from "./answer-claim.js";
import type { StoredAnswer } from "./answer-file.js";
import { AnswerIndex } from "./answer-index.js";
import { useNoter } from "./answer-use.js";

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
  /** Whether there is an answer that the mode allows to reuse. */
  has(key: string): boolean;
  /** Calls `buy`, unless the answer is stored or some process is buying it already. `bought` says whether it did. */
  findOrBuy(key: string, buy: () => Promise<StoredAnswer>, signal?: AbortSignal): Promise<Found>;
  /** Throws `ANSWERS_UNWRITABLE` if an answer bought now could not be kept. */
  assertWritable(): void;
}

interface StoreOptions {
  mode?: ReplayMode;
  /** In the mode `record`, the answers bought after this time are the run's own, and are reused. */
  since?: string;
  /** A folder that the processes of a run share. They keep there where answers are, and which they have used. */
  scratch?: string;
}

const NEW_FILE_AFTER_BYTES = 16 * 2 ** 20;
const LOOK_AGAIN_MS = 20;

/** The answers in `folder`, which is made only when one is about to be bought. */
export function openAnswers(folder: string, options: StoreOptions = {}): AnswerStore {
  const { mode = modeFromEnvironment(), since = new Date().toISOString(), scratch } = options;
  return new FolderStore(resolve(folder), mode, since, scratch);
}

function modeFromEnvironment(): ReplayMode {
  const value = process.env.VITEST_EVALS_REPLAY_MODE || "auto";
  const mode = MODES.find((known) => known === value);
  if (mode) return mode;
  throw new Error(`VITEST_EVALS_REPLAY_MODE is "${value}". Set it to one of ${MODES.join(", ")}.`);
}

/** Appends only to a file of its own, so two runs never interleave, nothing follows a torn record, and branches merge. */
class FolderStore implements AnswerStore {
  /** There is none in the mode `off`. */
  readonly #index: AnswerIndex | undefined;
  /** The answers that are in no file: all in the mode `off`, and otherwise those that could not be written. */
  readonly #unwritten = new Map<string, StoredAnswer>();
  readonly #buying = new Map<string, { ended: Promise<unknown>; signal: AbortSignal | undefined }>();
  readonly #noteUse: (key: string | null) => void;
  #refreshedAt = performance.now();
  #refreshing: Promise<void> | undefined;
  #own: string | undefined;
  #failure: WorkflowError | undefined;

  constructor(
    readonly folder: string,
    readonly mode: ReplayMode,
    readonly since: string,
    scratch: string | undefined,
  ) {
    const shared = scratch && join(scratch, `answers-${sha256(folder).slice(0, 16)}.json`);
    this.#index = mode === "off" ? undefined : new AnswerIndex(folder, shared);
    this.#noteUse = useNoter(this.#index && scratch, folder);
  }

  has(key: string): boolean {
    // Another suite may have bought it since.
    if (!this.#knows(key) && performance.now() - this.#refreshedAt > LOOK_AGAIN_MS) this.#refresh();
    return this.#knows(key);
  }

  async findOrBuy(key: string, buy: () => Promise<StoredAnswer>, signal?: AbortSignal): Promise<Found> {
    for (let other = this.#buying.get(key); other && !other.signal?.aborted; other = this.#buying.get(key)) {
      await other.ended;
    }
    const stored = this.#read(key);
    if (stored) return { answer: stored, bought: false };
    const buying = this.#buyOnce(key, buy, signal).finally(
      () => this.#buying.get(key) === purchase && this.#buying.delete(key),
    );
    const purchase = { ended: buying.catch(() => {}), signal };
    this.#buying.set(key, purchase);
    return buying;
  }

  assertWritable(): void {
    if (this.#failure) throw this.#failure;
    if (this.mode === "off" || this.#own) return;
    const file = this.#ownFile();
    this.#write(() => {
      try {
        appendFileSync(file, "\n");
      } finally {
        rmSync(file, { force: true });
      }
    });
  }

  #knows(key: string): boolean {
    if (this.#unwritten.has(key)) return true;
    const entry = this.#index?.get(key);
    if (!entry || (this.mode === "record" && !entry.own && entry.place.at <= this.since)) return false;
    this.#noteUse(key);
    return true;
  }

  #read(key: string): StoredAnswer | undefined {
    return this.#knows(key) ? (this.#unwritten.get(key) ?? this.#index?.read(key)) : undefined;
  }

  async #buyOnce(key: string, buy: () => Promise<StoredAnswer>, signal: AbortSignal | undefined): Promise<Found> {
    let release = this.#claim(key);
    try {
      for (; !release; release = this.#claim(key)) {
        await sleep(LOOK_AGAIN_MS);
        signal?.throwIfAborted();
      }
      // A runner that ignores its signal must not keep others waiting.
      signal?.addEventListener("abort", release);
      await this.#refreshSoon();
      const stored = this.#read(key);
      return stored ? { answer: stored, bought: false } : { answer: this.#add(await buy()), bought: true };
    } catch (error) {
      this.#noteUse(null);
      throw error;
    } finally {
      if (release) signal?.removeEventListener("abort", release);
      release?.();
    }
  }

  /** Where nothing will be stored there is nothing to claim. `assertWritable` reports a folder that cannot be written. */
  #claim(key: string): (() => void) | undefined {
    const nothing = (): void => {};
    if (this.mode === "off" || this.mode === "strict" || this.#failure) return nothing;
    try {
      return this.#write(() => claimAnswer(this.folder, key));
    } catch {
      return nothing;
    }
  }

  /** Has handed the answer to the operating system by the time it returns. */
  #add(answer: StoredAnswer): StoredAnswer {
    const { key, at } = answer;
    this.#unwritten.set(key, answer);
    if (!this.#index) return answer;
    const [file, line] = [this.#ownFile(), Buffer.from(`${JSON.stringify(answer)}\n`)];
    const stats = this.#write(() => {
      appendFileSync(file, line);
      return statSync(file);
    });
    this.#index.add(file, stats, { key, at, start: stats.size - line.length, end: stats.size - 1 });
    this.#unwritten.delete(key);
    this.#noteUse(key);
    if (stats.size > NEW_FILE_AFTER_BYTES) this.#own = undefined;
    return answer;
  }

  #refresh(): void {
    if (this.#index?.refresh() && this.#own && !this.#index.isAsWritten(this.#own)) this.#own = undefined;
    this.#refreshedAt = performance.now();
  }

  /** Purchases that start together share one look at the folder, which comes after all their claims. */
  #refreshSoon(): Promise<void> {
    this.#refreshing ??= setImmediate().then(() => {
      this.#refreshing = undefined;
      this.#refresh();
    });
    return this.#refreshing;
  }

  #ownFile(): string {
    const time = (): string => new Date().toISOString().replace(/[-:]|\..*/g, "");
    this.#own ??= join(this.folder, `${time()}-${randomBytes(4).toString("hex")}.jsonl`);
    return this.#own;
  }

  #write<T>(write: () => T): T {
    try {
      try {
        return write();
      } catch (error) {
        if (errorCode(error) !== "ENOENT") throw error;
        mkdirSync(this.folder, { recursive: true });
        return write();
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
