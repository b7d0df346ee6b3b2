// A volume's state, on the host.
#pragma once

#include <vector>

#include "kernels/volume/box.h"

namespace leeward {

// The numbers are those of the contract.
enum class VolumeKind : uint8_t { kLiquid = 1, kGas, kMatter };

// The temperature of the air around a gas.
inline constexpr float kAirK = 293;
// A liquid's surface is where its fill passes this.
inline constexpr float kSurfaceFill = 0.5f;

struct Drop {
  Vec3d position_m;
  Vec3f velocity_mps;
};

struct VolumeFields {
  VolumeKind kind = VolumeKind::kLiquid;
  VolumeBox box;
  // The fill of liquid or matter, which goes on for a cell into solids, or a gas's smoke.
  std::vector<float> amount;
  std::vector<float> heat_k;  // Over the air's. A liquid has none.
  std::vector<Vec3f> velocity_mps;
  std::vector<Drop> spray;  // An even choice, if there is much.

  // These are read only for an export.
  std::vector<float> pressure_pa, fuel;
  std::vector<Drop> particles;
};

}  // namespace leeward
