#!/bin/sh
# Serves the example's models on loopback, at the port $LLAMA_ARG_PORT or else 8080.
# The first run downloads, converts and quantises them into $MODELS_DIR.
# Needs hf, and llama.cpp's convert_hf_to_gguf.py, llama-quantize and llama-server, on PATH.
# Any arguments go to llama-server.
set -eu

models=${MODELS_DIR:-$HOME/.cache/agentprism-evals/models}

# build <name to serve> <repository> <quantisation>
build() {
  [ -f "$models/$1.gguf" ] && return
  # Built aside, so that an interrupted run leaves no half-written model to be served.
  work=$models/.build/$2
  if [ ! -f "$work/full.gguf" ]; then
    hf download "$2" --local-dir "$work" --exclude 'onnx/*'
    convert_hf_to_gguf.py "$work" --outtype bf16 --outfile "$work/part.gguf"
    mv "$work/part.gguf" "$work/full.gguf"
  fi
  llama-quantize "$work/full.gguf" "$work/part.gguf" "$3"
  mv "$work/part.gguf" "$models/$1.gguf"
}

build granite-3.3-2b ibm-granite/granite-3.3-2b-instruct BF16
build granite-3.3-2b-q8 ibm-granite/granite-3.3-2b-instruct Q8_0
build granite-3.3-2b-q4 ibm-granite/granite-3.3-2b-instruct Q4_K_M
build smollm2-360m HuggingFaceTB/SmolLM2-360M-Instruct Q8_0
rm -rf "$models/.build"

# Twelve slots keep the instructions of two steps cached for six calls at a time.
exec llama-server --host 127.0.0.1 --models-dir "$models" --temp 0.2 \
  --parallel 12 --kv-unified --no-cache-idle-slots --ctx-size 8192 --slot-prompt-similarity 0.5 "$@"
