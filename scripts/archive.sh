# shellcheck shell=bash disable=SC2154
# Makes the folder `root`, whose programs are in bin, into an archive that needs only Linux.

HEADER_LIBRARIES=(/usr/include/{CLI/CLI.hpp,nlohmann/json.hpp})

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# libraries_of FILE... lists the shared libraries that they load.
libraries_of() {
  local listing
  listing=$(ldd "$@")
  ! grep 'not found' <<<"$listing" >&2 || fail "a library is missing"
  awk '$2 == "=>" {print $3}' <<<"$listing" | sort -u
}

# bundle_libraries [LIBRARY...] adds all that those and the programs load, lists it in `bundled`, and
# puts a launcher in each program's place. A game that loads libleeward already has a C and a C++
# runtime, so those lie in a folder apart.
bundle_libraries() {
  local loader library program
  loader=$(patchelf --print-interpreter "$root/bin/leeward-server")
  mkdir -p "$root"/lib/{bundled,system}
  # NVIDIA's driver and tools load these, which have to match the C library.
  bundled=("$loader" "$(dirname "$(realpath "$loader")")"/lib{dl.so.2,pthread.so.0,rt.so.1,util.so.1})
  libraries_of "$root"/bin/* "$@" >"$root/libraries"
  mapfile -t -O "${#bundled[@]}" bundled <"$root/libraries"
  rm "$root/libraries"
  for library in "${bundled[@]}"; do
    case ${library##*/} in
      ld-* | lib[cm].so.* | libdl.* | libpthread.* | librt.* | libutil.* | libresolv.* | libstdc++.* | libgcc_s.*)
        cp --dereference "$library" "$root/lib/system/"
        ;;
      *) cp --dereference "$library" "$root/lib/bundled/" ;;
    esac
  done
  for library in "$@"; do patchelf --set-rpath "\$ORIGIN/bundled" "$(realpath "$library")"; done
  patchelf --set-rpath "\$ORIGIN" "$root"/lib/bundled/*

  mkdir -p "$root/libexec/loader"
  for program in "$root"/bin/*; do
    program=${program##*/}
    mv "$root/bin/$program" "$root/libexec/"
    ln -s "../../lib/system/${loader##*/}" "$root/libexec/loader/$program"
    install deploy/archive/launcher.sh "$root/bin/$program"
  done
}

# bundle_licences FILE... copies the notice of each file's package, and lists their sources.
bundle_licences() {
  local folder=$root/share/doc/leeward/third-party file owner
  mkdir -p "$folder"
  cp --recursive --dereference /usr/share/common-licenses "$folder/"
  for file in "$@" "${HEADER_LIBRARIES[@]}"; do
    file=$(realpath "$file")
    # dpkg may know a file of /usr/lib by its older path in /lib.
    owner=$(dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}")
    owner=${owner%%: *}
    cp "/usr/share/doc/${owner%:*}/copyright" "$folder/${owner%:*}.txt"
    dpkg-query --show --showformat '${source:Package} ${source:Version}\n' "$owner"
  done | sort -u >"$folder/debian-sources.txt"
}

# pack MAX_BYTES [SUFFIX] replaces the folder by its .tar.gz.
pack() {
  local size
  tar --create --use-compress-program 'gzip --best' --owner 0 --group 0 --directory "${root%/*}" \
    --file "$root${2:-}.tar.gz" "${root##*/}"
  rm -rf "$root"
  size=$(stat --format %s "$root${2:-}.tar.gz")
  ((size < $1)) || fail "the archive has $size bytes; the limit is $1"
}
