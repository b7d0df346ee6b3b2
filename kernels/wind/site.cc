#include "kernels/wind/site.h"

namespace leeward {

void WindSite::AddPortal(const Portal& portal) {
  portals.push_back(portal);
  for (const Mouth& mouth : {portal.from, portal.to}) {
    solids = solids.WithPanel(mouth.centre_m, mouth.side() * (portal.width_m / 2),
                              mouth.up * (portal.height_m / 2));
  }
}

Exposure WindSite::InflowAt(float height_m) const {
  if (aloft.empty()) return {Profile(height_m)};
  InflowMark at{.height_m = 10};
  for (const InflowMark& next : aloft) {
    const float share = Clamp((height_m - at.height_m) / (next.height_m - at.height_m), 0.0f, 1.0f);
    at = {next.height_m, std::lerp(at.over_log_law, next.over_log_law, share),
          std::lerp(at.veer_rad, next.veer_rad, share)};
  }
  const float speed = Profile(height_m) * at.over_log_law;
  return {speed * std::cos(at.veer_rad), -speed * std::sin(at.veer_rad)};
}

float WindSite::ProfileAloft() const {
  const auto ceiling_m = static_cast<float>(grid.cells.z * grid.cell_m);
  float most = InflowAt(ceiling_m).speed();
  for (const InflowMark& mark : aloft) {
    most = std::max(most, InflowAt(std::min(mark.height_m, ceiling_m)).speed());
  }
  return most;
}

}  // namespace leeward
