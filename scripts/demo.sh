#!/usr/bin/env bash
# Serves the demo's island and its viewer, and prints the viewer's address.
set -euo pipefail
cd "$(dirname "$0")/.."

# Over the river's mouth: x, y, distance, bearing and pitch.
CAMERA=116,196,140,64,11

seconds=
listen=127.0.0.1:50051
metrics=127.0.0.1:9464
port=8470
while (($#)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1:${2:+given} in
    --seconds:given) seconds=$2 ;;
    --listen:given) listen=$2 ;;
    --metrics:given) metrics=$2 ;;
    --port:given) port=$2 ;;
    *)
      echo "usage: ./run demo [--seconds N] [--port N] [--listen HOST:PORT] [--metrics HOST:PORT]" >&2
      exit 2
      ;;
  esac
  shift 2
done
if [[ ! $seconds =~ ^[0-9]{0,9}$ ]]; then
  echo "demo: --seconds is $seconds; give a whole number" >&2
  exit 2
fi

bin=${LEEWARD_BIN:-build/bin}
children=()
folder=$(mktemp -d)
finish() {
  for child in "${children[@]}"; do
    if kill "$child" 2>/dev/null; then wait "$child" || true; fi
  done
  rm -r "$folder"
}
trap finish EXIT
trap 'exit 0' INT TERM

world=deploy/worlds/demo.yaml
budget=1024
if "$bin/leeward-server" selftest --device cuda &>/dev/null; then
  echo "There is a GPU, so the volumes get cells of half the size."
  cp deploy/worlds/cottage.obj "$folder"
  awk '/^volumes:/ {on = 1} on && $1 == "cell_m:" {$0 = "    cell_m: " $2 / 2} 1' "$world" >"$folder/demo.yaml"
  world=$folder/demo.yaml
  budget=4096
fi

# start PROGRAM ARGUMENT... sets `address` from its first line. If it ends first, it has said why.
start() {
  mkfifo "$folder/$1"
  "$bin/$1" "${@:2}" >"$folder/$1" &
  children=("$!" "${children[@]}")
  exec {announcements}<"$folder/$1"
  read -r -u "$announcements" _ _ address
}

start leeward-server serve --world "$world" --listen "$listen" --metrics "$metrics"
server=$address
start leeward view --server "$server" --port "$port" --budget "$budget"
cat <<TEXT

Serving on $server${seconds:+, for $seconds s}. Ctrl-C ends it.

    Open $address#$CAMERA

In another terminal, try: $bin/leeward inject weather --speed 18 --from 300 --server $server
TEXT

if [[ -n $seconds ]]; then
  sleep "$((10#$seconds))" &
  children+=("$!")
fi
wait -n "${children[@]}"
