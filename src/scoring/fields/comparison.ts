import type { Json } from "../../data/json.js";
import type { Difference, FreeText, LooseValue } from "../score.js";
import type { Place } from "./place.js";

/** A list under `field.findings()`, on both sides. */
export interface FindingLists {
  place: Place;
  reference: Json[];
  answer: Json[];
  /** The items that are the same on both sides, and so need no judge. */
  twins: ItemPair[];
  /** The positions of the other items. */
  rest: { reference: number[]; answer: number[] };
}

/** The positions of an item in the reference's list and of one in the answer's. */
export interface ItemPair {
  reference: number;
  answer: number;
}

/** What comparing two values turned up. */
export interface FieldsCompared {
  differences: Difference[];
  freeText: FreeText[];
  notes: string[];
  lists: FindingLists[];
  loose: LooseValue[];
}
