import { expect, it } from "vitest";
import { withoutReasoning } from "../../../src/model/providers/reasoning.js";

const unasked = () => false;

it.each([
  "<think>Hm {}</think>Yes",
  "\n<think>\n\n</think>\n\nYes",
  "<think>a</think> <thinking>b</thinking>Yes",
  "Hm, the user wants…\n</think>\n\nYes",
  "Let me write it.</think>Yes",
  "<thought>Hm</thought>Yes",
  "<seed:think>Hm</seed:think>Yes",
  "[THINK]Hm[/THINK]Yes",
  "◁think▷Hm◁/think▷Yes",
  "<|channel>thought\nHm<channel|>Yes",
  "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Yes<|return|>",
])("takes the reasoning out of %j", (text) => expect(withoutReasoning(text, unasked)).toBe("Yes"));

it.each(["Use <think>a</think> there", "It ends with `</think>`.", "Strip the </think> tag", " Yes "])(
  "leaves %j whole",
  (text) => expect(withoutReasoning(text, unasked)).toBe(text),
);

it("finds no answer in reasoning that never ends", () => {
  expect(withoutReasoning("<think>Yes, or", unasked)).toBe("");
});
