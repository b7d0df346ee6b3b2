#!/usr/bin/env bash
# Measures frame age and agreement over real TCP, with delay and loss. The server and the clients
# are in two network namespaces of this script's own, joined only by lossy_link.py.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
bin=${LEEWARD_BIN:-$root/build/bin}
# Both programs would take these for flags.
unset "${!LEEWARD_@}"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

fail() {
  echo "lossy-network.sh: $1" >&2
  exit "${2:-1}"
}

usage="usage: scripts/lossy-network.sh [--round-trips-ms 100] [--loss-percents 0,2,5] [--clients 20]
  [--seconds 120] [--world FILE] [--congestion cubic] [--seed 1]"
round_trips=100 losses=0,2,5 clients=20 seconds=120 congestion=cubic seed=1
world=$root/deploy/worlds/load-test.yaml
while (($#)); do
  (($# >= 2)) || fail "$usage" 2
  case $1 in
    --round-trips-ms) round_trips=$2 form='^[0-9]{1,4}(,[0-9]{1,4})*$' ;;
    --loss-percents) losses=$2 form='^[0-9]{1,2}(\.[0-9]+)?(,[0-9]{1,2}(\.[0-9]+)?)*$' ;;
    --clients) clients=$2 form='^[1-9][0-9]{0,2}$' ;;
    --seconds) seconds=$2 form='^[1-9][0-9]{0,3}$' ;;
    --world) world=$2 form=. ;;
    --congestion) congestion=$2 form='^[a-z0-9_]+$' ;;
    --seed) seed=$2 form='^[0-9]{1,9}$' ;;
    *) fail "$usage" 2 ;;
  esac
  [[ $2 =~ $form ]] || fail "$1 cannot be '$2'"$'\n'"$usage" 2
  shift 2
done
[[ -f $world ]] || fail "--world $world is not a file" 2
[[ -x $bin/leeward && -x $bin/leeward-server ]] || fail "$bin lacks the programs; build them, or set LEEWARD_BIN"
((EUID == 0)) || fail "making network namespaces needs root"
[[ -c /dev/net/tun ]] || fail "this kernel has no /dev/net/tun"
install_packages iproute2 jq python3

work=$(mktemp -d)
near=leeward-server-$$ far=leeward-clients-$$
server_ip=192.0.2.1 clients_ip=192.0.2.2
made=() server='' link='' load=''
clean_up() {
  local id name
  for id in $load $link $server; do kill "$id" 2>/dev/null || true; done
  wait
  for name in "${made[@]}"; do ip netns delete "$name"; done
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

# start NAME COMMAND... runs it beside the server, sets the variable NAME to its process id, and
# waits for its first line.
start() {
  local lines
  exec {lines}< <(exec ip netns exec "$near" "${@:2}")
  printf -v "$1" %s $!
  read -r -u "$lines" _ || fail "the $1 did not start"
}

# attach NAMESPACE DEVICE ADDRESS PEER
attach() {
  ip -n "$1" address add "$3/32" dev "$2"
  ip -n "$1" link set "$2" up
  ip -n "$1" route add "$4" dev "$2" congctl "$congestion" ||
    fail "this kernel has no congestion control '$congestion'; choose another with --congestion"
}

# measure ROUND_TRIP_MS LOSS_PERCENT prints a row.
measure() {
  start link python3 "$root/scripts/lossy_link.py" near far --round-trip-ms "$1" \
    --loss-percent "$2" --seed "$seed"
  ip -n "$near" link set far netns "$far"
  attach "$near" near "$server_ip" "$clients_ip"
  attach "$far" far "$clients_ip" "$server_ip"
  ip netns exec "$far" "$bin/leeward" load --server "$server_ip:50051" --clients "$clients" \
    --verifying 1 --seconds "$seconds" --json >"$work/report.json" 2>"$work/load.log" &
  load=$!
  wait "$load" || status=1
  load=''
  [[ -s $work/report.json ]] || fail "$(tail -n 1 "$work/load.log")"
  jq -r --arg ms "$1" --arg loss "$2" '
    def places(n): if . == null then "-" else (. * n | round) / n end;
    [$ms, $loss, (.frame_age_ms | .p50, .p99 | places(1)), (.agreed_share | places(10000)), .errors]
    | @tsv' "$work/report.json" | xargs printf "$row"
  jq -r '.error_messages | keys[]' "$work/report.json" >&2
  kill "$link"
  wait "$link" || true
  link=''
}

for name in "$near" "$far"; do
  ip netns add "$name"
  made+=("$name")
  ip -n "$name" link set lo up
done
start server "$bin/leeward-server" serve --world "$world" --threads 1 --device cpu --insecure \
  --listen 0.0.0.0:50051 --metrics 127.0.0.1:0 --json --log-level error

status=0 row='%13s %7s %11s %11s %13s %7s\n'
xargs printf "$row" <<<"round_trip_ms loss_% p50_age_ms p99_age_ms agreed_share errors"
for round_trip in ${round_trips//,/ }; do
  for loss in ${losses//,/ }; do measure "$round_trip" "$loss"; done
done
((status == 0))
