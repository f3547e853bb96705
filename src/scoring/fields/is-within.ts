const FLOAT_NOISE = 1e-13;

/** Whether two numbers differ by at most `tolerance`, float noise aside. */
export function isWithin(a: number, b: number, tolerance: number): boolean {
  // Whole numbers carry no noise, however large: they are ids and time stamps.
  const size = Number.isSafeInteger(a) && Number.isSafeInteger(b) ? tolerance : Math.min(Math.abs(a), Math.abs(b));
  return Math.abs(a - b) <= tolerance + FLOAT_NOISE * Math.max(size, tolerance);
}
