#!/usr/bin/env bash
# What scripts/try-packages.sh runs as root, inside a container that is then thrown away.
set -euo pipefail
[[ $0 == /trial/* ]] || { echo "Run scripts/try-packages.sh instead." >&2 && exit 2; }
# shellcheck source=scripts/packages.sh
source /trial/scripts/packages.sh
cd "$(mktemp -d)"

fail() {
  echo "bare_host: $*" >&2
  exit 1
}

unpack_archive() {
  prefix="$PWD/a folder"
  mkdir "$prefix" links
  for archive in /trial/packages/*.tar.gz; do
    tar --extract --file "$archive" --directory "$prefix" --strip-components 1
  done
  ln -s "$prefix"/bin/* links/
  PATH=$PWD/links:$PATH
}

# serve WORLD sets `address`.
serve() {
  leeward-server serve --world "$1" --device cpu --listen 127.0.0.1:0 --metrics off >announced &
  server=$!
  trap 'kill "$server" && wait "$server"' EXIT
  until [[ -s announced ]]; do
    kill -0 "$server" || fail "the server did not start"
    sleep 0.2
  done
  read -r _ _ address <announced
}

serve_small_world() {
  echo '{terrain: {procedural: {kind: flat, size_m: 320}}, wind: {cell_m: 10}}' >small.yaml
  serve small.yaml
}

try_programs() {
  leeward-server selftest --device strict

  echo '{terrain: {file: /trial/feet.tif}, wind: {cell_m: 60, spin_up: false}}' >feet.yaml
  leeward-server simulate feet.yaml --device cpu --seconds 1 --json | tr -d ' \n' >feet.json
  grep -o '"size_m":.914\.4' feet.json || fail "PROJ's database was not used: $(cat feet.json)"

  serve "$prefix/share/leeward/worlds/island.yaml"
  leeward watch --server "localhost:${address##*:}" --at 700,1000,30 --above-ground --seconds 1
  # Fontconfig names the font that it picks, if asked. With none, the map's text would be missing.
  FC_DEBUG=1 leeward plot --server "$address" --out island.png --width 400 >plot.log
  grep -m1 'file:.*DejaVuSans' plot.log || fail "leeward plot found no font"
}

# try_game CMAKE_ARG...
try_game() {
  cmake -S /trial/tests/deploy/projects/game -B game -G Ninja "$@" >game.log
  cmake --build game --parallel "$(nproc)" >game.log || fail "$(tail -40 game.log)"
  game/game "$address" 3 >game.log
  grep -m1 'from tiles' game.log || fail "the game felt no wind: $(cat game.log)"
}

case $1 in
  archive)
    unpack_archive
    try_programs
    leeward-bench --benchmark_filter='wind/step/cpu/threads:1' --json | grep cells_per_second
    # Unlike the programs, libleeward uses the game's C and C++ runtimes.
    if grep -q bookworm /etc/os-release; then
      install_packages gcc libc6-dev cmake ninja-build 2>install.log
      try_game "-DCMAKE_PREFIX_PATH=$prefix"
    fi
    ;;
  deb)
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      /trial/packages/*.deb >install.log
    prefix=/usr
    try_programs
    install_packages gcc libc6-dev cmake ninja-build 2>install.log
    try_game
    ;;
  fetch)
    install_packages "${LIBRARY_PACKAGES[@]}" git 2>install.log
    git config --global safe.directory '*'
    unpack_archive
    serve_small_world
    try_game -DLEEWARD_URL=file:///trial/leeward.git -DLEEWARD_TAG=main -DCMAKE_BUILD_TYPE=Debug
    ;;
esac
