// Simulated steps whose answers are noisy. Each gives `sim/small` the recorded model's noise, and `sim/sloppy` a fault.
import { generator } from "../random.js";
import { reviewer } from "./reviewer.js";

const shape = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const [number, text] = [{ type: "number" }, { type: "string" }];
const KINDS = ["bug", "billing", "other"];

/** From 0 to 1, and always the same for one input. */
const truthOf = (n) => generator(n * 7919)();

/** Of two texts, the worse names fewer of the input's defects. */
function textVerdict(prompt) {
  if (!prompt.includes("<answer_A>")) return undefined;
  const n = /Input (\d+)/.exec(prompt)?.[1];
  const [a, b] = ["A", "B"].map(
    (side) => prompt.split(`<answer_${side}>`)[1].split("</answer")[0].split(`defect ${n}-`).length,
  );
  return { reason: "By their defects.", verdict: a === b ? "equivalent" : `${a < b ? "A" : "B"}_is_worse` };
}

function noisy(schema, answer) {
  const answers = (seed) => {
    const [random, judge] = [generator(seed), reviewer(seed)];
    const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    return (prompt, call) =>
      call.label === "judge"
        ? (textVerdict(prompt) ?? judge(prompt, call))
        : answer({ n: Number(/\d+/.exec(prompt)[0]), isBad: call.model === "sim/sloppy", random, normal });
  };
  return { schema, answers };
}

/** Where a noisy value stands in its answer. */
export const LAYOUTS = {
  alone: (type, value) => noisy(shape({ value: type }), (call) => ({ value: value(call) })),
  "beside an enum": (type, value) =>
    noisy(shape({ kind: { enum: KINDS }, value: type }), (call) => ({ kind: KINDS[call.n % 3], value: value(call) })),
  "in a list": (type, value) =>
    noisy(shape({ items: { type: "array", items: shape({ sku: text, value: type }) } }), (call) => ({
      items: [0, 1, 2].map((at) => ({ sku: `s${call.n}-${at}`, value: value({ ...call, n: call.n * 3 + at }) })),
    })),
};

/** A price from `low` to `high` with the share `noise` of noise. `fault` makes the sloppy model's from an honest one. */
export const price = (layout, { noise, low = 50, high = 1000, fault }) =>
  LAYOUTS[layout](number, (call) => {
    const estimate = (n) => Math.round(100 * (low + (high - low) * truthOf(n)) * (1 + noise * call.normal())) / 100;
    return call.isBad ? fault(estimate, call) : estimate(call.n);
  });

/** A score from 0 to 100, whose true value is from `low` to `high`. */
export const risk = (layout, { deviation = 12, low = 10, high = 90, fault }) =>
  LAYOUTS[layout](number, (call) => {
    const score = (n) =>
      Math.min(100, Math.max(0, Math.round(low + (high - low) * truthOf(n) + deviation * call.normal())));
    return call.isBad ? fault(score, call) : score(call.n);
  });

/** A slug that is new each time. */
export const slug = (layout, wrong) =>
  LAYOUTS[layout](text, ({ n, isBad, random }) =>
    isBad ? wrong(n) : `ticket-${n}-${random().toString(36).slice(2, 8)}`,
  );

/**
 * A review with `grave` defects that are nearly always found, and `slight` ones of which the share `found` is. The
 * sloppy model drops half of the grave ones, and finds the share `eager` of the slight ones. `label` names the field
 * that tells the two apart, if there is one.
 */
export const review = ({ grave = () => 2, slight = 6, eager, steady = 1, found = 0.5, label }) =>
  noisy(
    shape({
      findings: {
        type: "array",
        items: label ? shape({ [label]: { enum: ["must", "may"] }, message: text }) : text,
      },
    }),
    ({ n, isBad, random }) => ({
      findings: Array.from({ length: grave(n) + slight }, (_, at) => at).flatMap((at) => {
        const isGrave = at < grave(n);
        if (random() >= (isGrave ? steady * (isBad ? 0.5 : 1) : (isBad && eager) || found)) return [];
        const message = `${random() < 0.5 ? "Mind" : "There is"} defect ${n}-${at}`;
        return label
          ? {
              [label]: isGrave ? "must" : "may",
              message,
            }
          : message;
      }),
    }),
  );
