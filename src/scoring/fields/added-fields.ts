import { groupBy } from "../../data/group-by.js";
import { isRecord } from "../../data/json.js";
import { memberPlace, rootPlace } from "./place.js";
import { walk } from "./walk.js";

/**
 * Makes the function that names the fields of a result which none of the `recorded` ones has. Only an object that always
 * has some key can gain a field. In any other the keys are data, and a new one is a difference.
 */
export function addedFields(recorded: unknown[]): (result: unknown) => string[] {
  const objectsIn = (value: unknown) =>
    [...walk(value, rootPlace({}))].flatMap(({ value, place }) =>
      isRecord(value) ? { place, keys: Object.keys(value) } : [],
    );
  const known = new Map<string, Set<string>>();
  for (const [field, objects] of groupBy(recorded.flatMap(objectsIn), ({ place }) => place.field)) {
    const hasShape = objects[0].keys.some((key) => objects.every(({ keys }) => keys.includes(key)));
    if (hasShape) known.set(field, new Set(objects.flatMap(({ keys }) => keys)));
  }
  return (result) => {
    const added = objectsIn(result).flatMap(({ place, keys }) =>
      keys.filter((key) => known.get(place.field)?.has(key) === false).map((key) => memberPlace(place, key).field),
    );
    return [...new Set(added)].sort();
  };
}
