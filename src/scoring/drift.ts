import { errorMessage } from "../data/errors.js";
import { canonicalJson } from "../data/json.js";

/** How to tell that an answer has moved away from its reference in meaning. */
export interface DriftOptions {
  /** Turns one text into its embedding. */
  embed(text: string): ArrayLike<number> | Promise<ArrayLike<number>>;
  /** The cosine similarity below which to add a note. Default 0.8. */
  threshold?: number;
}

/** A note if the answer's embedding is far from the reference's. Drift never scores, so a failing `embed` is a note. */
export async function driftNote(
  options: DriftOptions,
  reference: unknown,
  answer: unknown,
): Promise<string | undefined> {
  const { threshold = 0.8 } = options;
  const textOf = (value: unknown): string => (typeof value === "string" ? value : canonicalJson(value));
  const [before, after] = [textOf(reference), textOf(answer)];
  if (before === after) return undefined;
  try {
    const embed = async (text: string): Promise<number[]> => Array.from(await options.embed(text));
    const similarity = cosine(...(await Promise.all([embed(before), embed(after)])));
    return similarity < threshold ? `drift: similarity ${similarity.toFixed(2)} is below ${threshold}` : undefined;
  } catch (error) {
    return `drift not measured: ${errorMessage(error)}`;
  }
}

function cosine(a: number[], b: number[]): number {
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, at) => sum + value * (y[at] ?? 0), 0);
  const similarity = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
  if (a.length === b.length && Number.isFinite(similarity)) return similarity;
  throw new Error("embed must return lists of numbers of one length, not all zero");
}
