#!/usr/bin/env bash
# Makes the .deb and the relocatable archive from what `./run package` has built.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/.."
# shellcheck source=scripts/archive.sh
source scripts/archive.sh

MAX_ARCHIVE_BYTES=60000000
# PROJ reads map units from its database, and `leeward plot` writes in this font.
DATA=(/usr/share/proj/proj.db /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf)

version=$(build/bin/leeward-server --version)
name=leeward-${version##* }-linux-$(uname -m)
out=$PWD/build/packages
root=$out/$name

bundle_data() {
  install -D -m 644 -t "$root/share/proj" "${DATA[0]}"
  install -D -m 644 -t "$root/share/fonts" "${DATA[@]:1}" deploy/archive/fonts.conf
}

rm -rf "$out"
cpack --config build/CPackConfig.cmake >&2
rm -rf "$out/_CPack_Packages"

for component in library programs benchmarks; do
  cmake --install build --prefix "$root" --component "$component" --strip >/dev/null
done
bundle_libraries "$root/lib/libleeward.so"
bundle_data
bundle_licences "${bundled[@]}" "${DATA[@]}"
pack "$MAX_ARCHIVE_BYTES"
stat --format '%n %s bytes' build/packages/*
