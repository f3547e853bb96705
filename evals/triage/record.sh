#!/bin/sh
# Records the example's baselines and answers again, on the models of serve-models.sh.
set -eu

sh evals/triage/serve-models.sh &
server=$!
trap 'kill "$server"' EXIT
until curl --silent --fail --output /dev/null http://127.0.0.1:8080/health; do
  kill -0 "$server"
  sleep 5
done

npm run build
rm -rf fixtures/answers
node evals/triage/record-baselines.js
npx vitest run evals/ --maxConcurrency=1
