import type { BlindDifference } from "../../../rulings/differences.js";
import type { Conversation } from "./conversation.js";
import type { Differences } from "./differences.js";
import type { Child, Elements } from "./elements.js";
import type { TrialRenderer } from "./trials.js";

/** Where a review stands. Of the differences that are `left`, those that are `mattering` could change a verdict. */
export interface Sitting {
  ruled: number;
  left: number;
  mattering: number;
  shown?: BlindDifference;
}

/** Shows one difference at a time, and the next only once the ruling is saved. */
export function review(
  { el, part, grid, row }: Elements,
  sides: Differences,
  turns: Conversation,
  { patch }: TrialRenderer,
) {
  const [main, status] = ["main", "#status"].map((one) => document.querySelector(one)) as [HTMLElement, HTMLElement];
  const buttons = [...document.querySelectorAll("button")];
  let [id, isBusy] = ["", false];

  function draw({ step, prompt, conversation, a, b, patches }: BlindDifference): Child {
    const asked = conversation ? turns(conversation) : el("pre", "", prompt);
    const changes = patches && row("td", [patch(patches.a ?? ""), patch(patches.b ?? "")]);
    return [
      part(["What was asked ", el("small", "", step === "$result" ? "the whole workflow" : step)], asked),
      part("Answers", sides({ differences: [], answer: b }, a, ["A", "B"])),
      changes && part("Changes to the workspace", grid("patches", ["A", "B"], [changes])),
    ];
  }

  function show({ ruled, left, mattering, shown }: Sitting): void {
    const more =
      mattering === 0 ? ": more rulings cannot change a verdict" : `, of which ${mattering} could change a verdict`;
    status.textContent = `${ruled} ruled, ${left} left${left > 0 && mattering < left ? more : ""}`;
    const done = "Every difference has a ruling. Run the evals again, and commit fixtures/rulings.";
    main.replaceChildren(el("article", "", shown ? draw(shown) : el("p", "alert comparable", done)));
    for (const button of buttons) button.disabled = button.value === "undo" ? ruled === 0 : !shown;
    id = shown?.id ?? "";
    scrollTo(0, 0);
  }

  async function send(choice: string): Promise<void> {
    if (isBusy) return;
    isBusy = true;
    try {
      const response = await fetch(`?${new URLSearchParams({ id, choice })}`, { method: "POST" });
      if (!response.ok) throw new Error(await response.text());
      show(await response.json());
    } catch (error) {
      status.textContent = `That was not saved. Is agentprism-evals review still running? (${error})`;
    }
    isBusy = false;
  }

  for (const button of buttons) button.addEventListener("click", () => send(button.value));
  addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
    // A key that is held down would rule on differences that nobody has read.
    if (repeat || ctrlKey || metaKey || altKey) return;
    buttons.find((button) => button.getAttribute("aria-keyshortcuts") === key.toLowerCase())?.click();
  });
  void send("");
}
