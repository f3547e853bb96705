const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const CENTS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const TWO_DIGITS = new Intl.NumberFormat("en-US", { minimumSignificantDigits: 2, maximumSignificantDigits: 2 });

/** `$3.10`, `$0.031`, `$0.00042`: never fewer than two significant digits. `null` is `unknown`. */
export function usd(amount: number | null): string {
  if (amount === null) return "unknown";
  if (amount < 0) return `−${usd(-amount)}`;
  if (amount === 0 || amount >= 0.9995) return `$${CENTS.format(amount)}`;
  return `$${amount >= 0.01 ? amount.toFixed(3) : TWO_DIGITS.format(amount)}`;
}

/** The USD of one run, for 1,000 of them. */
export function perThousand(amount: number | null): string {
  return usd(amount === null ? null : amount * 1000);
}

/** A fraction in whole percent, such as `86%` or `−25%`. Only none reads `0%`, and only all reads `100%`. */
export function percent(fraction: number): string {
  const points = Number((Math.abs(fraction) * 100).toFixed(6));
  const sign = fraction < 0 && points > 0 ? "−" : "";
  if (points > 0 && points < 0.5) return `${sign}${Math.max(points, 0.1).toFixed(1)}%`;
  if (points >= 99.5 && points < 100) return `${sign}${Math.min(points, 99.9).toFixed(1)}%`;
  return `${sign}${whole(points)}%`;
}

/** Rounded, with thousands separated: `12,400`. */
export function whole(value: number): string {
  return GROUPED.format(value);
}

/** A number with its noun: `1 case`, `1,200 cases`. */
export function count(value: number, noun: string): string {
  return `${whole(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** `850 ms`, `2.1 s`, `3.5 min`. */
export function duration(ms: number): string {
  if (ms < 999.5) return `${whole(ms)} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${(ms / 60_000).toFixed(1)} min`;
}
