import * as z from "zod";

/** One turn of a conversation. It reaches the agent as it is written, so it may have any provider's keys. */
export interface Turn {
  role: string;
  content?: unknown;
}

/** What an agent is asked: a text, or a conversation that it is to continue. */
export type Instruction = string | Turn[];

const ROLES = ["system", "developer", "user", "assistant", "tool"];
const conversation = z
  .array(z.looseObject({ role: z.enum(ROLES) }))
  .refine((turns) => turns.some(({ role }) => role === "user"), "a conversation needs a turn of the user's");

/** An `Instruction` in a case. */
export const instructionSchema = z.custom<Instruction>().superRefine((value, context) => {
  const schema = Array.isArray(value) ? conversation : z.string("give a text, or a list of { role, content }").min(1);
  for (const { message, path } of schema.safeParse(value).error?.issues ?? [])
    context.addIssue({ code: "custom", message, path });
});

/** An instruction as people and judges read it. */
export function instructionText(instruction: Instruction): string {
  if (typeof instruction === "string") return instruction;
  const written = instruction.map(({ role, content, ...rest }) => {
    const parts = [content, Object.keys(rest).length > 0 ? rest : undefined].filter((part) => part != null);
    return `${role}: ${parts.map((part) => (typeof part === "string" ? part : JSON.stringify(part))).join(" ")}`;
  });
  return written.join("\n\n");
}
