// What takes all of a world's layers and its scene at once. It knows no kind of layer.
#pragma once

#include "server/layers/preparation.h"

namespace leeward {

using Layers = std::vector<std::unique_ptr<Layer>>;

// In order, and whole or not at all. Returns a notice for each command, such as what was clamped.
// Edits take effect last. With no preparation, which must have run, it does the slow part too.
absl::StatusOr<std::vector<std::string>> ApplyCommands(
    Scene& scene, std::span<const std::unique_ptr<Layer>> layers, const Sender& sender,
    std::span<const v1::Command* const> commands, Preparation* prepared = nullptr);

struct TickTime {
  uint64_t number = 0;
  double time_s = 0, start_time_s = 0;
  double tick_s = 0.05;
  uint32_t ticks_per_frame = 1;
};

// Takes the scene to that tick. Then give the result to each layer, from the last to the first.
Tick BeginTick(Scene& scene, std::span<const std::unique_ptr<Layer>> layers, const Fields& fields,
               const TickTime& time);

}  // namespace leeward
