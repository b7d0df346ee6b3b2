#!/usr/bin/env bash
# Makes the GPU trial's archive from what `./run gpu-trial` has built.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/.."
# shellcheck source=scripts/archive.sh
source scripts/archive.sh

MAX_ARCHIVE_BYTES=55000000
root=$PWD/build/gpu-trial/leeward-gpu-trial

# With no card it still reports, and then exits with 1.
gpu=$(CUDA_VISIBLE_DEVICES='' build/bin/leeward-server gpu --json 2>/dev/null || true)
grep --quiet '"build_cuda": *"' <<<"$gpu" ||
  fail "this build has no CUDA; install the toolkit, 12 or later, and remove the folder build"

rm -rf "${root%/*}"
cmake --install build --prefix "$root" --component gpu-trial >/dev/null
install -D --strip -t "$root/bin" build/bin/leeward{,-server,-bench,-trial-report}
echo "Leeward $(build/bin/leeward-server --version), $(git describe --always --dirty 2>/dev/null || echo 'of no commit')" >"$root/VERSION"
# shellcheck disable=SC2119
bundle_libraries
bundle_licences "${bundled[@]}"
pack "$MAX_ARCHIVE_BYTES"

cat <<TEXT
$(stat --format '%n %s bytes' "build/gpu-trial/${root##*/}.tar.gz")
Copy it to the machine with the GPU, and there:
  tar xf ${root##*/}.tar.gz && ${root##*/}/gpu-trial
TEXT
