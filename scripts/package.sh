#!/usr/bin/env bash
# Makes the .deb and the relocatable archives from what `./run package` has built.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/.."
# shellcheck source=scripts/archive.sh
source scripts/archive.sh

MAX_ARCHIVE_BYTES=60000000
MAX_GDAL_ARCHIVE_BYTES=90000000
# `leeward plot` writes in this font.
FONTS=(/usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf)
PROJECTIONS=/usr/share/proj/proj.db

version=$(build/bin/leeward-server --version)
name=leeward-${version##* }-linux-$(uname -m)
out=$PWD/build/packages
root=$out/$name

# To unpack over the first archive, so it has only the libraries that are not in `bundled`.
pack_gdal() {
  local more
  cmake --install build --prefix "$root" --component gdal --strip >/dev/null
  mapfile -t more < <(libraries_of "$root/lib/libleeward_gdal.so" | grep -vxFf <(printf '%s\n' "${bundled[@]}"))
  install -D -m 644 -t "$root/lib/bundled" "${more[@]}"
  install -D -m 644 -t "$root/share/proj" "$PROJECTIONS"
  bundle_licences "${more[@]}" "$PROJECTIONS"
  mv "$root"/share/doc/leeward/third-party{,-gdal}
  pack "$MAX_GDAL_ARCHIVE_BYTES" -gdal
}

rm -rf "$out"
cpack --config build/CPackConfig.cmake >&2
rm -rf "$out/_CPack_Packages"

for component in library programs benchmarks; do
  cmake --install build --prefix "$root" --component "$component" --strip >/dev/null
done
bundle_libraries "$root/lib/libleeward.so"
install -D -m 644 -t "$root/share/fonts" "${FONTS[@]}" deploy/archive/fonts.conf
bundle_licences "${bundled[@]}" "${FONTS[@]}"
pack "$MAX_ARCHIVE_BYTES"
pack_gdal
stat --format '%n %s bytes' build/packages/*
