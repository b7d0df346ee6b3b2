#include "server/layers/river/dams.h"

#include "kernels/bodies/loads.h"

namespace leeward {

std::vector<RiverDam> DamsAmong(std::span<const Collider> colliders, const RiverBed& bed) {
  constexpr double kStepsACell = 8, kHeightStepM = 0.02, kTurnStep = 1.0 / 256;
  const auto rounded = [](double value, double step) { return std::round(value / step) * step; };
  std::vector<RiverDam> dams;
  for (const auto& [part, felt_by, place] : colliders) {
    if ((felt_by & kRiverBit) == 0 || Length(part.velocity) > kFastestDamMps) continue;
    const auto [low, high] = part.bounds();
    if (std::hypot(high.x - low.x, high.y - low.y) < bed.cell_m) continue;
    const double ground_m =
        std::max({bed.scene.ground(part.centre.x, part.centre.y), bed.scene.ground(low.x, low.y),
                  bed.scene.ground(low.x, high.y), bed.scene.ground(high.x, low.y),
                  bed.scene.ground(high.x, high.y)});
    if (low.z > ground_m + kDamGapM) continue;
    const double step_m = bed.cell_m / kStepsACell;
    const Quaternionf& given = part.rotation;
    const Quaterniond turn{rounded(given.w, kTurnStep),
                           {rounded(given.v.x, kTurnStep), rounded(given.v.y, kTurnStep),
                            rounded(given.v.z, kTurnStep)}};
    dams.push_back({part.shape,
                    {rounded(part.centre.x, step_m), rounded(part.centre.y, step_m),
                     rounded(part.centre.z, kHeightStepM)},
                    Narrowed(turn * (1 / std::sqrt(Dot(turn, turn))))});
  }
  return dams;
}

}  // namespace leeward
