export const meta = {
  name: "audit",
  description: "Hunt for faults until none is new, then check each",
  model: "simulated/auditor",
};

const findings = await loopUntilDry({
  consecutiveEmpty: 1,
  round: (round) =>
    agent(`Round ${round + 1}: list faults in ${args.module}.`, {
      label: `hunt ${round + 1}`,
      schema: { type: "array", items: { type: "string" } },
    }),
});

const verdicts = await parallel(
  findings.map((finding) => () => verify(finding, { reviewers: 1 })),
);

return { findings, confirmed: findings.filter((_, at) => verdicts[at].real) };
