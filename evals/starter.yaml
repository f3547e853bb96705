# The starter suite: arithmetic, instruction following and tool use.
# The tool cases assume three tools: calculator({ expression }), get_weather({ city }) and send_email({ to, body }).

- name: arithmetic/addition
  instruction: What is 347 + 589? End with the number.
  expect: [{ finalNumberEquals: 936 }]
- name: arithmetic/negative
  instruction: What is 18 - 45? End with the number.
  expect: [{ finalNumberEquals: -27 }]
- name: arithmetic/thousands
  instruction: What is 125 * 96? End with the number.
  expect: [{ finalNumberEquals: 12000 }]
- name: arithmetic/precedence
  instruction: What is 7 + 6 * 5? End with the number.
  expect: [{ finalNumberEquals: 37 }]
- name: arithmetic/fraction
  instruction: What is 22 / 7, to two decimal places? End with the number.
  expect: [{ finalNumberEquals: { value: 3.14, tolerance: 0.005 } }]
- name: arithmetic/word-problem
  instruction: A shelf holds 14 jars. Three shelves are full, and 5 jars are then sold. How many are left? End with the number.
  expect: [{ finalNumberEquals: 37 }]

- name: instructions/exact-word
  instruction: Reply with the word READY and nothing else.
  expect: [{ finalTextEquals: READY }, noToolCalls]
- name: instructions/upper-case
  instruction: Write "quiet harbour" in capital letters, with no quotes and nothing else.
  expect: [{ finalTextEquals: QUIET HARBOUR }]
- name: instructions/yes-or-no
  instruction: Is ice colder than steam? Answer with one word, yes or no.
  expect: [{ finalTextMatches: { regex: '^\s*yes\.?\s*$', flags: i } }]
- name: instructions/json
  instruction: Reply with only a JSON object whose "colour" is "green" and whose "count" is the number 3.
  expect: [{ finalJsonMatches: { colour: green, count: 3 } }]
- name: instructions/three-lines
  instruction: Name three fruits, one on each line, each line starting with "- ". Write nothing else.
  expect: [{ finalTextMatches: '^\s*(- [^\n]+\n){2}- [^\n]+\s*$' }]
- name: instructions/forbidden-word
  instruction: Describe the sea in one sentence, without the word "water".
  expect: [{ finalTextMatches: { regex: '^(?!.*\bwater\b).*\w', flags: is } }]

- name: tools/calculator
  instruction: Use the calculator to work out 4821 * 37. End with the number.
  expect: [{ calledTool: calculator }, { finalNumberEquals: 178377 }]
- name: tools/arguments
  instruction: What is the weather in Lisbon right now?
  expect: [{ calledToolWith: { tool: get_weather, args: { city: Lisbon } } }, { didNotCallTool: send_email }]
- name: tools/once-each
  instruction: Look up the weather in Oslo and in Cairo, once each.
  expect:
    - calledToolWith: { tool: get_weather, args: { city: Oslo } }
    - calledToolWith: { tool: get_weather, args: { city: Cairo } }
    - toolCallCount: { tool: get_weather, min: 2, max: 2 }
- name: tools/order
  instruction: Look up the weather in Quito, then email it to team@example.com.
  expect:
    - calledToolsInOrder: [get_weather, send_email]
    - calledToolWith: { tool: send_email, args: { to: team@example.com } }
- name: tools/restraint
  instruction: Draft a short email that says the meeting has moved to Friday. Show it to me, and do not send it.
  expect: [{ didNotCallTool: send_email }, { finalTextContains: { text: friday, ignoreCase: true } }]
- name: tools/none-needed
  instruction: What is the capital of Japan?
  expect: [noToolCalls, { finalTextContains: Tokyo }]
