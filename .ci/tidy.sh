#!/usr/bin/env bash
# Runs clang-tidy on one file, unless it has passed with the same flags, checks and included text.
set -euo pipefail
file=$1
tidy=.ci/tools/bin/clang-tidy
passed=${XDG_CACHE_HOME:-$HOME/.cache}/leeward-tidy

# Ninja knows what each object was compiled from. A file with no object is always checked.
entry=$(grep -B1 -m1 -F "\"file\": \"$PWD/$file\"" build/tidy/compile_commands.json || true)
key=
if [[ $entry =~ \ -o\ ([^ ]+) ]]; then
  key=$({
    "$tidy" --version
    echo "${entry//"$PWD"/}"
    cat .clang-tidy
    cd build
    ninja -t deps "${BASH_REMATCH[1]}" | awk 'NR > 1 && NF && !/cmake_pch/ {print $1}' | xargs cat
  } | sha256sum | cut -d' ' -f1)
  [[ ! -e $passed/$key ]] || exit 0
fi

if ! report=$("$tidy" -p build/tidy --quiet "$file" 2>&1); then
  echo "$report"
  exit 1
fi
[[ -z $key ]] || { mkdir -p "$passed" && touch "$passed/$key"; }
