// An agent eval and a world eval. Both agents are simulated: put your own in their place.
import { agentHarness, describeAgent, expectation, worldHarness } from "agentprism-evals";

const adder = agentHarness((instruction) => {
  const terms = instruction.match(/-?\d+/g)?.map(Number);
  if (!terms) return { finalText: "Hello. Give me some numbers to add." };
  const sum = terms.reduce((total, term) => total + term);
  return { toolCalls: [{ name: "add", args: { terms } }], finalText: `That makes ${sum.toLocaleString("en-US")}.` };
});

await describeAgent("sums", {
  agents: { "simulated/adder": adder },
  cases: [
    {
      name: "adds with its tool",
      instruction: "What is 987 plus 654?",
      expect: [expectation.calledToolWith("add", { terms: [987, 654] }), expectation.finalNumberEquals(1641)],
    },
    { name: "greets without one", instruction: "Hello", expect: [expectation.noToolCalls()] },
  ],
});

const shopper = worldHarness({
  setup: (items: string[]) => new Set(items),
  run(instruction, list) {
    const [verb, item = ""] = instruction.split(" ");
    const name = verb === "Add" ? "add" : "delete";
    list[name](item);
    return { toolCalls: [{ name, args: { item } }] };
  },
});

await describeAgent<Set<string>, string[]>("shopping list", {
  agents: { "simulated/shopper": shopper },
  trials: 3,
  cases: [
    {
      name: "removes one item and keeps the rest",
      instruction: "Remove milk",
      setup: ["milk", "bread"],
      expect: [expectation.didNotCallTool("add"), ({ world }) => [...world].join() === "bread"],
    },
  ],
});
