#!/usr/bin/env bash
# Measures a server's own streaming work, with a crowd connected directly and then through two relays.
# That is the CPU time of all its threads but the world's, and the world's time in capturing tiles.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
bin=${LEEWARD_BIN:-$root/build/bin}
# Both programs would take these for flags.
unset "${!LEEWARD_@}"

clients=${1:-500} seconds=${2:-15}
if [[ ! $clients =~ ^[1-9][0-9]{0,3}$ || ! $seconds =~ ^[1-9][0-9]{0,2}$ || $# -gt 2 ]]; then
  echo "usage: scripts/relay-load.sh [CLIENTS=500] [SECONDS=15]" >&2
  exit 2
fi

work=$(mktemp -d)
started=()
clean_up() {
  ((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# start COMMAND FLAG... sets `listen` and `metrics`.
start() {
  local announcements ready
  exec {announcements}< <(exec "$bin/leeward-server" "$@" --json --log-level warning \
    --listen 127.0.0.1:0 --metrics 127.0.0.1:0)
  started+=($!)
  read -r -u "$announcements" ready
  listen=$(jq -r .listen <<<"$ready") metrics=$(jq -r .metrics <<<"$ready")
}

# streaming_s ID METRICS
streaming_s() {
  local capture_s
  capture_s=$(curl --silent --noproxy '*' "http://$2/metrics" | awk '/phase="capture"/ {print $2}')
  awk -v hz="$(getconf CLK_TCK)" -v sum="${capture_s:-0}" '
    NR == 1 {sum += ($14 + $15) / hz}
    NR > 1 && $2 == "(world)" {sum -= ($14 + $15) / hz}
    END {print sum}' "/proc/$1/stat" "/proc/$1"/task/*/stat
}

# measure NAME ADDRESSES prints the cores of the server and of the first relay, once all have joined.
measure() {
  local joining=$((clients / 250 + 2)) before after
  "$bin/leeward" load --server "$2" --clients "$clients" --clustered --seconds $((seconds + 4)) \
    --json >"$work/$1.json" 2>"$work/$1.log" &
  local load=$!
  sleep "$joining"
  before="[$(streaming_s "${started[0]}" "$server_metrics"), $(streaming_s "${started[1]}" "$metrics")]"
  sleep "$seconds"
  after="[$(streaming_s "${started[0]}" "$server_metrics"), $(streaming_s "${started[1]}" "$metrics")]"
  wait "$load" || { cat "$work/$1.log" >&2 && exit 1; }
  jq --argjson a "$before" --argjson b "$after" --argjson s "$seconds" \
    '{server_cores: (($b[0] - $a[0]) / $s), relay_cores: (($b[1] - $a[1]) / $s), load: .}' "$work/$1.json"
}

start serve --world "$root/deploy/worlds/load-test.yaml" --threads 1 --device cpu
server=$listen server_metrics=$metrics
start relay --upstream "$server"
relays=$listen
start relay --upstream "$server"
relays+=,$listen

measure direct "$server" >"$work/direct"
measure relayed "$relays" >"$work/relayed"
jq --slurp '{share: (.[1].server_cores / .[0].server_cores), direct: .[0], relayed: .[1]}' \
  "$work/direct" "$work/relayed"
