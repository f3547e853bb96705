import { dirname, join, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Plan } from "../report/report.js";
import { fileName } from "./file-name.js";

/** Writes the policy of each cascade in a plan beside `script`, and gives the files and the lines that use them. */
export async function writePolicies(
  swaps: Plan["swaps"],
  { script, isScripted = script !== undefined, isDry }: { script?: string; isScripted?: boolean; isDry: boolean },
): Promise<{ files: string[]; lines: string[] }> {
  const all = swaps.flatMap(({ step, policy }) =>
    policy ? { step, policy, file: join(dirname(script ?? ""), `${fileName(step)}.cascade.json`) } : [],
  );
  const lines: string[] = [];
  for (const { step, policy, file } of all) {
    const text = JSON.stringify(policy, null, 2);
    if (!isDry) await writeFileAtomic(file, `${text}\n`);
    const [name, use] = isScripted
      ? ["cascadeRunner", "const runner = cascadeRunner(policy, todaysRunner); // Run the workflow with this runner."]
      : ["cascadeFetch", "const client = new OpenAI({ fetch: cascadeFetch(policy) }); // For this step's calls only."];
    lines.push(
      ...(isDry ? [`${file} would hold:`, text] : []),
      `The cascade of ${step} ${isDry ? "would be" : "is"} in ${file}. It takes effect once you add these lines:`,
      `  import { readFileSync } from "node:fs";`,
      `  import { ${name} } from "agentprism-evals/cascade";`,
      `  const policy = JSON.parse(readFileSync(${JSON.stringify(file.replaceAll(sep, "/"))}, "utf8"));`,
      `  ${use}`,
    );
  }
  return { files: isDry ? [] : all.map(({ file }) => file), lines };
}
