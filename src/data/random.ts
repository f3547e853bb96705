const MODULUS = 2 ** 31 - 1;

/** Numbers from 0 to 1 that look random, and are the same every time (Park and Miller, 1988). */
export function steadyRandom(seed: number): () => number {
  let state = Math.floor(((seed * 0.618_033_988_75 + 0.1) % 1) * (MODULUS - 1)) + 1;
  return () => {
    state = (state * 48_271) % MODULUS;
    return state / MODULUS;
  };
}
