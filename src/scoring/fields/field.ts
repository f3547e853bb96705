import type { Noise } from "./noise.js";

/** How one field is compared, in place of its default. Made by `field.*`; only loosening sets `pattern` and `noise`. */
export type FieldRule<V = unknown> =
  | { kind: "exact" | "text" | "ordered" | "subset" | "superset" }
  | { kind: "ignore"; pattern?: string }
  | { kind: "findings"; score?: "recall" | "precision" }
  | { kind: "number"; tolerance: number; relative: number; noise?: Noise }
  | { kind: "custom"; matches(reference: V, answer: V): boolean };

type Member<Path extends string, Key extends string> = Path extends "" ? Key : `${Path}.${Key}`;

/** Every `[path, type of the value there]` in `T`. Past eight levels, or below `unknown`, any path goes. */
type Entries<T, Path extends string = "", Depth extends unknown[] = []> =
  | [Path, NonNullable<T>]
  | (unknown extends T
      ? [`${Path}${"." | "["}${string}`, unknown]
      : Depth["length"] extends 8
        ? [`${Path}${"." | "["}${string}`, unknown]
        : Inside<T, Path, [...Depth, unknown]>);

type Inside<T, Path extends string, Depth extends unknown[]> = T extends readonly (infer Item)[]
  ? Entries<Item, `${Path}[]`, Depth>
  : T extends object
    ? { [Key in keyof T & string]-?: Entries<T[Key], Member<Path, Key>, Depth> }[keyof T & string]
    : never;

/**
 * Rules by path: `refund.amount`, `findings[].line`. The whole answer is `""`; the items of an answer that is a list
 * are `[]`, and their fields `[].line`. With `T`, the answer's type, a misspelt path does not compile.
 */
export type Fields<T = unknown> = unknown extends T
  ? { [path: string]: FieldRule | undefined }
  : { [Entry in Entries<T> as Entry[0]]?: FieldRule<Entry[1]> };

/** Overrides for how a field is compared. */
export const field = {
  /** Equal to the character, lists in order. Reaches everything below the path. */
  exact: (): FieldRule => ({ kind: "exact" }),
  /** Within `tolerance`, or within the share `relative` of the reference. Reaches every number below the path. */
  number: (options: { tolerance?: number; relative?: number } = {}): FieldRule => {
    const { tolerance = 0, relative = 0, ...rest } = options;
    const valid = [tolerance, relative].every((bound) => Number.isFinite(bound) && bound >= 0);
    if (!valid || typeof options !== "object" || Object.keys(rest).length > 0) {
      throw new Error(`field.number takes { tolerance, relative }, each 0 or more, not ${JSON.stringify(options)}.`);
    }
    return { kind: "number", tolerance, relative };
  },
  /** Goes to the judge, whole, whatever it looks like. */
  text: (): FieldRule => ({ kind: "text" }),
  /** A list whose order matters. */
  ordered: (): FieldRule => ({ kind: "ordered" }),
  /** A list from which the answer may leave items out, but to which it may add none. */
  subset: (): FieldRule => ({ kind: "subset" }),
  /** A list to which the answer may add items, but from which it may leave none out. */
  superset: (): FieldRule => ({ kind: "superset" }),
  /** A list whose items the judge pairs. It scores the F1 of that pairing, or its recall or precision alone. */
  findings: (options: { score?: "recall" | "precision" } = {}): FieldRule => {
    const { score, ...rest } = options;
    if (![undefined, "recall", "precision"].includes(score) || Object.keys(rest).length > 0) {
      throw new Error(`field.findings takes { score: "recall" or "precision" }, not ${JSON.stringify(options)}.`);
    }
    return { kind: "findings", ...(score && { score }) };
  },
  /** Not compared, and not shown to the judge. */
  ignore: (): FieldRule => ({ kind: "ignore" }),
  /** Passes when `matches` returns true. It is asked only about two values that are both there and differ. */
  custom: <V>(matches: (reference: V, answer: V) => boolean): FieldRule<V> => {
    if (typeof matches !== "function")
      throw new Error("field.custom takes a function: (reference, answer) => boolean.");
    return { kind: "custom", matches };
  },
};
