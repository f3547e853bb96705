#!/bin/sh
# Serves the example's three models at http://127.0.0.1:8080/v1, each under its lower-case name.
# The first run downloads (9 GB), converts and quantises them into $MODELS_DIR.
# Needs hf, and llama.cpp's convert_hf_to_gguf.py, llama-quantize and llama-server, on PATH.
# Any arguments go to llama-server.
set -eu

models=${MODELS_DIR:-$HOME/.cache/agentprism-evals/models}

for repo in \
  ibm-granite/granite-3.3-2b-instruct \
  HuggingFaceTB/SmolLM2-1.7B-Instruct \
  HuggingFaceTB/SmolLM2-360M-Instruct; do
  name=$(basename "$repo" | tr '[:upper:]' '[:lower:]')
  [ -f "$models/$name.gguf" ] && continue

  # Built aside, so that an interrupted run leaves no half-written model to be served.
  work=$models/.build/$name
  hf download "$repo" --local-dir "$work" --exclude 'onnx/*'
  convert_hf_to_gguf.py "$work" --outtype bf16 --outfile "$work/full.gguf"
  llama-quantize "$work/full.gguf" "$work/quantised.gguf" Q8_0
  mv "$work/quantised.gguf" "$models/$name.gguf"
  rm -r "$work"
done

exec llama-server --host 127.0.0.1 --port 8080 --models-dir "$models" \
  --ctx-size 4096 --temp 0.2 "$@"
