// The limits on what owners keep in a world. docs/server.md lists them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include <absl/status/status.h>

namespace leeward {

// Who sent a batch, and their limits.
struct Sender {
  std::string owner;
  int max_lasting = 64;
  double max_commands_per_s = 500;
  // Players may not use the last quarter of what a world's senders share.
  bool player = false;
  // Of a body.
  double max_speed_mps = HUGE_VAL, max_size_m = HUGE_VAL;

  int64_t ShareOf(int64_t limit) const { return player ? limit - limit / 4 : limit; }
};

// Checkpoints store costs in this order, so add only at the end.
enum class Resource {
  kThings,
  kParts,
  kWindCells,
  kPatches,
  kBlasts,
  kBlastCells,
  kRiverCells,
  kRippleCells,
  kWaterOneOffs,
  kVolumeSources,
  kOwnParts,  // As kParts, but a mesh counts once, and not for each of its boxes.
  kCount
};

struct Costs {
  double& operator[](Resource resource) { return amounts[static_cast<size_t>(resource)]; }
  double operator[](Resource resource) const { return amounts[static_cast<size_t>(resource)]; }
  void Add(const Costs& other, double times) {
    for (size_t index = 0; index < amounts.size(); ++index)
      amounts[index] += times * other.amounts[index];
  }

  // Whole numbers, so that sums are exact.
  std::array<double, static_cast<size_t>(Resource::kCount)> amounts{};
};

struct Holdings {
  Costs own, world;  // The second includes the first.
};

// Refuses a change that raises a cost past its limit. A player may hold at most an eighth of what
// the others have left to players, so that no few can use up a world.
absl::Status CheckQuota(const Sender& sender, int most_things, const Holdings& before,
                        const Holdings& after);

}  // namespace leeward
