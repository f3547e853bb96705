import { expect, test } from "vitest";
import { agentHash, agentInputsHash, checkpointHash, checkpointInputsHash } from "../../src/agentprism/call-hash.js";
import { sha256 } from "../../src/data/json.js";

test("an unset mode and empty configOptions are left out, and other unset values are null", () => {
  expect(agentHash({ prompt: "p", configOptions: {} })).toBe(
    sha256(`{"prompt":"p","model":null,"tier":null,"phase":null,"agentType":null,"agentDef":null,"schema":null}`),
  );
});

test("configOptions are sorted as strings, the schema keeps its order, and the definition is a string", () => {
  const call = { prompt: "p", model: "m", mode: "plan", configOptions: { 2: "b", 10: "a" }, schema: { z: 1, a: 2 } };
  const definition = JSON.stringify(`{"tools":null,"disallowedTools":null,"model":null,"isolation":null,"prompt":"d"}`);
  expect(agentHash({ ...call, agentType: "t", agentDef: { prompt: "d" } })).toBe(
    sha256(
      `{"prompt":"p","model":"m","mode":"plan","configOptions":{"10":"a","2":"b"},"tier":null,"phase":null,"agentType":"t","agentDef":${definition},"schema":{"z":1,"a":2}}`,
    ),
  );
});

test("inputs are sorted at every depth", () => {
  expect(agentInputsHash({ label: "l", meta: { b: 1, a: 2 } })).toBe(
    sha256(
      `{"backends":null,"cwd":null,"images":null,"isolation":null,"keepSession":false,"label":"l","mcpServers":null,"meta":{"a":2,"b":1},"promptMeta":null}`,
    ),
  );
});

test("a checkpoint's hash has defaults, and its inputs hold only what is set", () => {
  expect(checkpointHash("Go?")).toBe(sha256(`{"promptText":"Go?","kind":"confirm","choices":null}`));
  expect(checkpointInputsHash({ kind: "select", default: false })).toBe(sha256(`{"default":false}`));
});
