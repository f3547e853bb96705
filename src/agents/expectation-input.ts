/** Throws unless `valid`, so that an expectation that could never fail, or never hold, is refused where it is written. */
export function demand(valid: boolean, builder: string, takes: string): void {
  if (!valid) throw new Error(`expectation.${builder} takes ${takes}.`);
}

/** Whether `value` is a string with something in it. */
export function isText(value: unknown): boolean {
  return typeof value === "string" && value !== "";
}

/** Whether `options` is an object with no keys but `keys`. */
export function hasOnly(options: object, keys: string[]): boolean {
  return typeof options === "object" && Object.keys(options).every((key) => keys.includes(key));
}
