import { existsSync, readFileSync, renameSync, type Stats, writeFileSync } from "node:fs";
import { threadId } from "node:worker_threads";
import { errorCode } from "../../data/errors.js";
import { type AnswerPlace, answerFiles, readAnswerAt, readAnswerFile, type StoredAnswer } from "./answer-file.js";

/** What is known of one file, as it was when it was last read. */
interface Known extends Pick<Stats, "ino" | "size" | "mtimeMs"> {
  places: AnswerPlace[];
  /** Its last change was an answer that was added through this index. */
  asWritten?: boolean;
}

/** The answer that counts for a key. It is `own` if it was added through this index. */
interface IndexedAnswer {
  file: string;
  place: AnswerPlace;
  own: boolean;
}

/** Where each answer of a folder is. It holds no answer's text, and reads only what is new in a file that has grown. */
export class AnswerIndex {
  readonly #folder: string;
  readonly #files: Map<string, Known>;
  readonly #entries = new Map<string, IndexedAnswer>();
  readonly #ownFiles = new Set<string>();

  /** The suites of a run hand the index on through the file `shared`, so that only the first reads the folder. */
  constructor(folder: string, shared?: string) {
    this.#folder = folder;
    this.#files = new Map(shared && existsSync(shared) ? JSON.parse(readFileSync(shared, "utf8")) : []);
    this.#enterAll();
    if (!this.refresh() || !shared) return;
    const draft = `${shared}.${process.pid}.${threadId}`;
    writeFileSync(draft, JSON.stringify([...this.#files]));
    renameSync(draft, shared);
  }

  get(key: string): IndexedAnswer | undefined {
    return this.#entries.get(key);
  }

  /** Reads one answer from its file. */
  read(key: string): StoredAnswer | undefined {
    for (const isLastTry of [false, true]) {
      const entry = this.get(key);
      const answer = entry && readAnswerAt(entry.file, entry.place);
      if (!entry || answer || isLastTry) return answer;
      this.#files.delete(entry.file);
      this.#enterAll();
      this.refresh();
    }
  }

  /** Takes in an answer that was just appended to `file`. */
  add(file: string, { ino, size, mtimeMs }: Stats, place: AnswerPlace): void {
    const { places = [] } = this.#files.get(file) ?? {};
    places.push(place);
    this.#files.set(file, { ino, size, mtimeMs, places, asWritten: true });
    this.#ownFiles.add(file);
    this.#entries.set(place.key, { file, place, own: true });
  }

  /** Whether nothing else has touched a file since an answer was added to it, so that it is safe to append to. */
  isAsWritten(file: string): boolean {
    return this.#files.get(file)?.asWritten ?? false;
  }

  /** Catches up with the folder, and says whether it had changed. */
  refresh(): boolean {
    const present = new Map(answerFiles(this.#folder));
    const gone = [...this.#files.keys()].filter((file) => !present.has(file));
    const changed = [...present].filter(([file, { ino, size, mtimeMs }]) => {
      const known = this.#files.get(file);
      return known?.ino !== ino || known.size !== size || known.mtimeMs !== mtimeMs;
    });
    let hasLost = gone.length > 0;
    try {
      for (const file of gone) this.#files.delete(file);
      for (const [file, { ino, size, mtimeMs }] of changed) {
        const known = this.#files.get(file);
        const appended = known?.ino === ino && known.size < size ? appendedTo(file, known, size) : undefined;
        const added = appended ?? placesIn(file, size);
        hasLost ||= known !== undefined && !appended;
        this.#files.set(file, { ino, size, mtimeMs, places: appended ? [...(known?.places ?? []), ...added] : added });
        this.#enter(file, added);
      }
    } finally {
      if (hasLost) this.#enterAll();
    }
    return gone.length + changed.length > 0;
  }

  #enterAll(): void {
    this.#entries.clear();
    for (const [file, { places }] of this.#files) this.#enter(file, places);
  }

  /** The newest answer wins, but a run keeps to what it bought itself. */
  #enter(file: string, places: AnswerPlace[]): void {
    const own = this.#ownFiles.has(file);
    for (const place of places) {
      const held = this.#entries.get(place.key);
      if (!held || (held.own === own ? place.at >= held.place.at : own))
        this.#entries.set(place.key, { file, place, own });
    }
  }
}

function placesIn(file: string, size: number, from = 0): AnswerPlace[] {
  try {
    return Array.from(readAnswerFile(file, size, from), ([, place]) => place);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return [];
    throw error;
  }
}

/** What follows the last known answer of a file, if the first and the last are in their places and the rest is sound. */
function appendedTo(file: string, { places }: Known, size: number): AnswerPlace[] | undefined {
  const [first, last] = [places[0], places.at(-1)];
  try {
    return first && last && readAnswerAt(file, first) && readAnswerAt(file, last) && placesIn(file, size, last.end);
  } catch {
    return undefined;
  }
}
