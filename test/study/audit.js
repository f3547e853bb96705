// A simulated audit that never gives its own result twice: each area's findings come and go, and flow into later steps.
import { generator } from "../random.js";
import { reviewer } from "./reviewer.js";

export const AUDIT = `export const meta = { name: "audit", description: "d", model: "sim/big" };
const shape = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const text = { type: "string" };
const found = shape({ findings: { type: "array", items: shape({ file: text, message: text }) } });
const { kind } = await agent("Classify repository " + args.n, { label: "classify", schema: shape({ kind: { enum: ["app", "library"] } }) });
const { risk } = await agent("Rate repository " + args.n, { label: "rate", schema: shape({ risk: { enum: ["low", "high"] } }) });
const plan = await agent("Plan for repository " + args.n, { label: "plan" });
const sweeps = await parallel([0, 1].map((area) => () => agent("Sweep " + args.n + " area " + area + " by " + plan, { label: "sweep", schema: found })));
const findings = sweeps.flatMap((sweep) => sweep.findings);
const votes = await parallel(findings.map((one) => () => agent("Verify " + JSON.stringify(one), { label: "verify", schema: shape({ real: { type: "boolean" } }) })));
const { mood } = await agent("Sum up " + args.n + " " + plan, { label: "sum", schema: shape({ mood: { enum: ["calm", "wary", "alarmed"] } }) });
return { kind, risk, mood, isUrgent: plan.startsWith("Urgent"), confirmed: findings.filter((_, at) => votes[at].real) };
`;

const letters = (random) => random().toString(36).replace(/[\d.]/g, "");

/** Every model is as good as the recorded one, unless `fault` gives another answer. */
export function auditor(seed, fault = (_prompt, _call) => undefined) {
  const [random, pair] = [generator(seed), reviewer(seed)];
  return (prompt, call) => {
    const n = Number(/\d+/.exec(prompt)?.[0]);
    const faulty = call.label === "judge" ? undefined : fault(prompt, { ...call, n });
    if (faulty !== undefined) return faulty;
    switch (call.label) {
      case "judge":
        // It wants thanks for the right repository.
        return prompt.includes("<A1>") ? pair(prompt, call) : undefined;
      case "classify":
        return { kind: n % 2 ? "app" : "library" };
      case "rate":
        return { risk: n % 3 ? "low" : "high" };
      case "plan":
        return `${n % 2 ? "Urgent" : "Routine"} thanks for repository ${n}, in the ${letters(random)} order`;
      case "sweep": {
        const area = Number(/area (\d)/.exec(prompt)[1]);
        const defects = [0, 1, 2, 3].filter((at) => at === 0 || random() < 0.8).map((at) => area * 4 + at);
        const wording = () => (random() < 0.5 ? "There is" : "Mind");
        return {
          findings: defects.map((at) => ({ file: `part-${at}.ts`, message: `${wording()} defect ${n}-${at}` })),
        };
      }
      case "verify":
        return { real: !/-[37]"/.test(prompt) };
      default:
        return { mood: ["calm", "wary", "alarmed"][Math.floor(random() * 3)] };
    }
  };
}
