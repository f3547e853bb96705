#!/bin/sh
# Records whichever of the example's baselines and answers are missing, on the models of serve-models.sh.
# Any arguments go to llama-server.
set -eu

# A free port, which llama-server and local-models.js both read from this variable.
LLAMA_ARG_PORT=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => s.close(console.log(String(s.address().port))))')
export LLAMA_ARG_PORT

sh evals/recording/serve-models.sh "$@" &
server=$!
trap 'kill "$server"' EXIT
trap 'exit 130' INT TERM
until curl --silent --fail --output /dev/null "http://127.0.0.1:$LLAMA_ARG_PORT/health"; do
  kill -0 "$server"
  sleep 5
done

npm run build
node evals/recording/record-baselines.js
for name in triage your-app; do
  # On a slow processor, a trial can take longer than the project gives a test.
  VITEST_EVALS_REPLAY_MODE=auto npx vitest run "evals/$name.eval.ts" --maxConcurrency=6 --testTimeout=1800000
  # A run stores its answers in a file that is named after its start.
  for file in fixtures/answers/[0-9]*.jsonl; do
    [ -f "$file" ] || continue
    cat "$file" >>"fixtures/answers/$name.jsonl"
    rm "$file"
  done
done
