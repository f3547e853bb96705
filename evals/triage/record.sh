#!/bin/sh
# Records the example's baselines and answers again, on the models of serve-models.sh.
# Any arguments go to llama-server.
set -eu

sh evals/triage/serve-models.sh "$@" &
server=$!
trap 'kill "$server"' EXIT
until curl --silent --fail --output /dev/null http://127.0.0.1:8080/health; do
  kill -0 "$server"
  sleep 5
done

npm run build
rm -f fixtures/triage/*.json fixtures/answers/triage.jsonl
node evals/triage/record-baselines.js
# On a slow processor, a trial and its judge can take longer than the project gives a test.
npx vitest run evals/triage.eval.ts --maxConcurrency=4 --testTimeout=1800000

# A run stores its answers in a file that is named after its start.
cat fixtures/answers/[0-9]*.jsonl >fixtures/answers/triage.jsonl
rm fixtures/answers/[0-9]*.jsonl
