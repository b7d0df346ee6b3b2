#!/usr/bin/env bash
# The linker keeps one copy of an inline function. If it kept one that was built for AVX-512, the
# server would crash on other processors, so those objects may define nothing but their kernels.
set -euo pipefail
functions=$(nm --print-file-name --demangle --defined-only "$@" | grep -E 'Lanes[0-9]+\.cc\.o:.* [TW] ')
if grep -Ev ' leeward::(RunKernel|ocean::RunHostPass)<' <<<"$functions"; then
  echo "These functions must be inlined into their kernels." >&2
  exit 1
fi
