// The result of a load test, and its verdict.
#pragma once

#include "client/cli/onlooker.h"

namespace leeward::cli {

// What was not measured is absent.
struct LoadReport {
  Tally tally;
  Sightings sightings;
  // Over all of the greedy clients' time. Its errors are their streams that the server ended.
  Tally greed;
  double greed_seconds = 0;
  double seconds = 0;
  int tcp_connections = 0;
  uint64_t verified_samples = 0;
  std::optional<double> velocity_rms_error_mps, realtime_factor, server_kb_per_client;
  double load_cores = 0;  // The processor time that the test itself took, a second.
};

// Prints the report. The error names every threshold that it missed.
absl::Status Conclude(const LoadReport& report, const LoadOptions& options, bool json);

}  // namespace leeward::cli
