#!/usr/bin/env bash
# Loads a server of its own, on loopback, with churn. Fails on any error, or if its memory grows.
# With --checkpoint-cost it measures instead how much a checkpoint lengthens the longest tick, and with
# --edit-cost what two edits a second do to that and to the memory.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
bin=${LEEWARD_BIN:-$root/build/bin}
# Both programs would take these for flags.
unset "${!LEEWARD_@}"

usage() {
  echo "usage: scripts/soak.sh [--seconds 600] [--clients 100] [--max-growth-percent 3] [--world FILE]
       scripts/soak.sh --checkpoint-cost [--seconds 40] [--max-added-ms 20] [--world FILE]
       scripts/soak.sh --edit-cost [--seconds 120] [--max-added-ms 10] [--world FILE]" >&2
  exit 2
}

fail() {
  echo "soak: $*" >&2
  [[ ! -s $work/server.log ]] || tail -n 10 "$work/server.log" >&2
  exit 1
}

mode=soak seconds='' world_file='' clients=100 max_growth_percent=3 max_added_ms=''
while (($#)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1:${2:+given} in
    --checkpoint-cost:*) mode=checkpoint_cost && shift && continue ;;
    --edit-cost:*) mode=edit_cost && shift && continue ;;
    --seconds:given) seconds=$2 ;;
    --clients:given) clients=$2 ;;
    --world:given) world_file=$2 ;;
    --max-growth-percent:given) max_growth_percent=$2 ;;
    --max-added-ms:given) max_added_ms=$2 ;;
    *) usage ;;
  esac
  shift 2
done
[[ ${seconds:-1} =~ ^[1-9][0-9]{0,4}$ && $clients =~ ^[1-9][0-9]{0,4}$ ]] || usage
[[ $max_growth_percent =~ ^[0-9]+(\.[0-9]+)?$ && ${max_added_ms:-1} =~ ^[0-9]+(\.[0-9]+)?$ ]] || usage

work=$(mktemp -d)
server='' background=''
clean_up() {
  for id in $background $server; do
    kill "$id" 2>/dev/null || continue
    wait "$id" || true
  done
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

for tool in curl jq openssl; do
  command -v "$tool" >/dev/null || fail "$tool is missing; install it"
done

# With TLS and tokens, as in production. Sets `server`, `metrics` and `world`.
start_server() {
  mkdir "$work/keys"
  openssl rand -hex 32 >"$work/keys/soak.secret"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=soak \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$work/tls.key" -out "$work/tls.crt" 2>/dev/null
  local announcements ready
  exec {announcements}< <(exec "$bin/leeward-server" serve --json --log-format json \
    --listen 127.0.0.1:0 --metrics 127.0.0.1:0 --state "$work/state" --keys "$work/keys" \
    --tls-cert "$work/tls.crt" --tls-key "$work/tls.key" "$@" 2>"$work/server.log")
  server=$!
  read -r -u "$announcements" ready || fail "the server did not start"
  metrics=$(jq -r .metrics <<<"$ready")
  world=$(jq -r '.worlds[0]' <<<"$ready")
  LEEWARD_SERVER=$(jq -r .listen <<<"$ready")
  LEEWARD_TOKEN=$("$bin/leeward" token --key "$work/keys/soak.secret" --subject soak --role admin \
    --worlds '*' --ttl $((seconds + 3600)))
  export LEEWARD_SERVER LEEWARD_TOKEN LEEWARD_CLIENT_TLS_CA=$work/tls.crt
}

stop_server() {
  kill "$server"
  wait "$server" || fail "the server ended with code $?"
  server=''
  ! grep -E '"level": ?"(error|critical)"' "$work/server.log" >&2 || fail "the server logged errors"
}

scrape() { curl -fsS --noproxy '*' --max-time 30 "http://$metrics/metrics"; }

# The sum of the series that match a pattern. There must be one.
metric() {
  scrape | awk -v pattern="^$1" '$1 ~ pattern { sum += $2; found = 1 }
    END { if (!found) exit 1; printf "%.12g\n", sum }' || fail "the server has no metric $1"
}

# A percentile of the numbers on standard input.
percentile() { sort -g | awk -v p="$1" '{ v[NR] = $1 } END { print v[1 + int((NR - 1) * p / 100 + 0.5)] }'; }
calculate() { awk "BEGIN { printf \"%.2f\", $1 }"; }
holds() { awk "BEGIN { exit !($1) }"; }

leeward() {
  "$bin/leeward" "$@" >"$work/last.log" 2>&1 || fail "leeward $* failed: $(cat "$work/last.log")"
}

# Odd matches are deleted, and even ones expire.
play_match() {
  local name=match-$1 expiry_s=$(($1 % 2 ? 600 : 2)) deadline
  leeward create --from "$world" --name "$name" --wind-speed $((4 + $1 % 12)) \
    --wind-from $(($1 * 47 % 360)) --idle-expiry "$expiry_s"
  leeward load --world "$name" --clients 8 --seconds 1 --clustered
  if (($1 % 2)); then
    leeward checkpoint "$name"
    leeward delete "$name"
  fi
  deadline=$((SECONDS + 60))
  while [[ $(metric 'leeward_worlds[{]') != 1 ]]; do
    ((SECONDS < deadline)) || fail "$name did not end"
    sleep 0.2
  done
  # A world leaves the list a moment before its memory is freed.
  sleep 0.5
}

check_counters() {
  local failed
  failed=$(scrape | grep -E '^leeward_(rpcs_total|checkpoints_total.*"failed"|layer_resets_total)' |
    grep -vE 'code="(OK|CANCELLED)"| 0$' || true)
  [[ -z $failed ]] || fail "the server counted errors: $failed"
  holds "$(metric 'leeward_checkpoints_total.*"written"') > 1" || fail "it made no checkpoints"
}

# The first 30% is the warm-up. Of the rest, the last third's median is set against the first's.
check_memory() {
  local count skip third early late growth
  count=$(wc -l <"$work/memory")
  skip=$((count * 3 / 10)) third=$(((count - count * 3 / 10) / 3))
  ((third >= 2)) || fail "$count samples of memory are too few to judge; raise --seconds"
  early=$(sed -n "$((skip + 1)),$((skip + third))p" "$work/memory" | percentile 50)
  late=$(tail -n "$third" "$work/memory" | percentile 50)
  growth=$(calculate "100 * ($late / $early - 1)")
  echo "resident memory    $early MB after the warm-up, $late MB at the end: $growth%"
  holds "$growth <= $max_growth_percent" || fail "memory grew by over $max_growth_percent%"
}

soak() {
  seconds=${seconds:-600}
  start_server --world "${world_file:-$root/deploy/worlds/load-test.yaml}" --checkpoint-s 2 \
    --threads 1
  "$bin/leeward" load --world "$world" --clients "$clients" --seconds "$seconds" --slow 0.1 \
    --reconnecting 0.2 --key "$work/keys/soak.secret" --token-ttl 20 \
    >"$work/load.txt" 2>"$work/load.log" &
  background=$!
  local matches=0 started=$SECONDS bytes
  : >"$work/memory"
  # Memory is read between matches, and only while the players are there.
  while play_match $((++matches)) && bytes=$(metric process_resident_memory_bytes) &&
    kill -0 "$background" 2>/dev/null; do
    printf '%s\n' "$(calculate "$bytes / 1e6")" >>"$work/memory"
    echo "$((SECONDS - started)) s: $matches matches, $(tail -n 1 "$work/memory") MB" >&2
  done
  wait "$background" || fail "$(cat "$work/load.txt"; tail -n 1 "$work/load.log")"
  background=''
  cat "$work/load.txt"
  echo "matches            $matches"
  echo "checkpoints        $(metric 'leeward_checkpoints_total.*"written"') of $world"
  check_counters
  stop_server
  check_memory
}

# Prints the longest tick of each window of two seconds, in ms, running a command twice a window.
longest_ticks() {
  local second longest_s
  # The first two windows began before the command did.
  for ((second = -3; second <= seconds / 2 - 4; ++second)); do
    sleep 1
    "$@"
    ((second > 0 && second % 2 == 0)) || continue
    longest_s=$(metric leeward_longest_tick_seconds)
    printf '%s\n' "$(calculate "1e3 * $longest_s")"
  done
}

print_longest_ticks() {
  local kind
  for kind in without with; do
    printf 'longest tick %-7s  %s ms in the median window, %s ms in the worst\n' "$kind" \
      "$(percentile 50 <"$work/$kind")" "$(percentile 100 <"$work/$kind")"
  done
}

# A crater of 20 m is dug or filled, and a building moves, within 100 m of the player.
edit_twice() {
  local pair=$((++edits / 2)) change=--raise
  local at=$((middle_x + pair * 37 % 100 - 50)),$((middle_y + pair * 61 % 100 - 50))
  ((edits % 2)) || change=--lower
  leeward inject terrain --at "$at" --radius 10 "$change" 3
  leeward inject move-solid --name soak --at "$at,5" --above-ground --rotation "0,0,$edits"
  printf '%s\n' "$(calculate "$(metric process_resident_memory_bytes) / 1e6")" >>"$work/memory"
}

# The same calls, so that the client's own work is in both.
rest_twice() {
  leeward capacity
  leeward capacity
  metric process_resident_memory_bytes >/dev/null
}

edit_cost() {
  seconds=${seconds:-120} max_added_ms=${max_added_ms:-10}
  ((seconds >= 30)) || fail "--seconds is $seconds; give at least 30"
  start_server --world "${world_file:-$root/deploy/worlds/demo.yaml}" --checkpoint-s 3600
  local middle_x middle_y edits=1 added
  leeward worlds --json
  read -r middle_x middle_y < <(jq -r '.worlds[0] | [0, 1] as $axes | . as $world |
    [$axes[] | ($world.min_m[.] + $world.max_m[.]) / 2 | floor] | @tsv' "$work/last.log")
  "$bin/leeward" watch --at "$middle_x,$middle_y,5" --above-ground >/dev/null &
  background=$!
  leeward inject solid --name soak --at "$middle_x,$middle_y,5" --above-ground --box 20,20,20
  longest_ticks rest_twice >"$work/without"
  longest_ticks edit_twice >"$work/with"
  print_longest_ticks
  added=$(calculate "$(percentile 50 <"$work/with") - $(percentile 50 <"$work/without")")
  echo "added to the median   $added ms"
  stop_server
  check_memory
  holds "$added < $max_added_ms" || fail "edits added $max_added_ms ms or more"
}

checkpoint_cost() {
  seconds=${seconds:-40} max_added_ms=${max_added_ms:-20}
  ((seconds >= 20)) || fail "--seconds is $seconds; give at least 20"
  start_server --world "${world_file:-$root/deploy/worlds/island.yaml}" --checkpoint-s 3600
  local snapshots='leeward_phase_seconds_total.*"snapshot"' written='leeward_checkpoints_total.*"written"'
  local copy_s count added
  longest_ticks leeward capacity >"$work/without"
  copy_s=$(metric "$snapshots") count=$(metric "$written")
  longest_ticks leeward checkpoint >"$work/with"
  copy_s="$(metric "$snapshots") - $copy_s" count=$(($(metric "$written") - count))
  print_longest_ticks
  added=$(calculate "$(percentile 100 <"$work/with") - $(percentile 100 <"$work/without")")
  echo "added to the worst    $added ms"
  echo "copying the state     $(calculate "1e3 * ($copy_s) / $count") ms on average, in $count" \
    "checkpoints of $(calculate "$(metric leeward_checkpoint_bytes) / 1e6") MB"
  check_counters
  stop_server
  holds "$added < $max_added_ms" || fail "a checkpoint added $max_added_ms ms or more"
}

case $mode in
  soak) soak ;;
  checkpoint_cost) checkpoint_cost ;;
  edit_cost) edit_cost ;;
esac
echo passed
