#!/usr/bin/env bash
# Sends a server random commands of every kind, and kills it at random moments. After each restart
# it checks that nothing checkpointed was lost, and after every twentieth that the ledgers close.
#   scripts/kill-walk.sh [KILLS [SEED]]    Default: 1000 and 1. Run ./run test first, to build it.
set -euo pipefail
cd "$(dirname "$0")/.."
LEEWARD_WALK_KILLS=${1:-1000} LEEWARD_WALK_SEED=${2:-1} \
  exec "${BUILD_DIR:-build}/tests/bin/edits_test" --gtest_filter='KillWalk.*'
