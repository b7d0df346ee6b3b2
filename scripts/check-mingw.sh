#!/usr/bin/env bash
# Compiles libleeward's sources for 64-bit Windows with MinGW-w64, with warnings as errors.
#
#   scripts/check-mingw.sh [JOBS]
#
# It uses the project's own CMake files, and borrows the headers of Debian's Abseil, protobuf, gRPC,
# OpenSSL and zlib, which are portable. Their libraries are not, so it links nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

jobs=${1:-$(nproc)}
build=$PWD/build-mingw
tools=x86_64-w64-mingw32

if ! command -v "$tools-g++-posix" >/dev/null; then
  echo "check-mingw.sh: $tools-g++-posix is missing; install g++-mingw-w64-x86-64-posix" >&2
  exit 1
fi

cmake --preset library -B "$build" --log-level WARNING -DLEEWARD_WERROR=ON \
  -DCMAKE_CXX_FLAGS_RELEASE="-O0 -DNDEBUG" \
  -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 \
  -DCMAKE_C_COMPILER="$tools-gcc-posix" -DCMAKE_CXX_COMPILER="$tools-g++-posix" \
  -DCMAKE_PREFIX_PATH=/usr -DCMAKE_LIBRARY_ARCHITECTURE="$(gcc -print-multiarch)" \
  -DCMAKE_PROJECT_INCLUDE="$PWD/cmake/BorrowedHeaders.cmake"

# Whatever the DLL is linked from: its own objects, and the project's static libraries.
mapfile -t parts < <(ninja -C "$build" -t query bin/leeward.dll |
  grep -oE ' [^ /][^ ]*\.(obj|a)$' | tr -d ' ' | sort -u)
if ((${#parts[@]} == 0)); then
  echo "check-mingw.sh: the build has no rule for bin/leeward.dll" >&2
  exit 1
fi
ninja -C "$build" -j "$jobs" -k 0 "${parts[@]}"
