// What a server allows. Each number is a flag of `leeward-server serve`; docs/server.md lists them.
#pragma once

#include <cstdint>

#include "server/stream/settings.h"

namespace leeward {

struct Limits {
  int max_worlds = 16;
  // It is rank 0 of a job, which has one world, and cannot hold all of that.
  bool split = false;
  // For all worlds' terrains and layers together, on the host and on the GPU.
  int64_t max_memory_bytes = int64_t{1} << 30;
  int64_t max_gpu_memory_bytes = 0;
  int max_clients = 4096;
  int max_message_bytes = 1 << 20;
  // Commands a second, for each owner. A second's worth may come at once.
  double max_command_rate = 500;
  int max_batch = 256;
  // A second, in each world. Five seconds' worth may come at once.
  double max_edit_rate = 20;
  double max_edit_m = 512;
  int max_emitters_per_owner = 64;
  int max_emitters = 4096;
  int max_sample_points = 10'000;
  // A world that has not ticked for this long makes the server not live.
  double max_tick_age_s = 30;
  StreamLimits stream;
};

}  // namespace leeward
