#include "server/assets/heightmap.h"

#include <cmath>
#include <numbers>

#include <absl/strings/str_format.h>

#include "input/reading.h"

namespace leeward {

Vec2d DegreesToMetres(Vec2d step_deg, double latitude_deg) {
  constexpr double kEquatorRadiusM = 6378137;
  constexpr double kEccentricitySquared = 6.69437999014e-3;
  constexpr double kRadians = std::numbers::pi / 180;
  const double sine = std::sin(latitude_deg * kRadians);
  const double w = 1 - kEccentricitySquared * sine * sine;
  // The radii of curvature across the meridian and along it.
  const double across_m = kEquatorRadiusM / std::sqrt(w);
  const double along_m = across_m * (1 - kEccentricitySquared) / w;
  return {step_deg.x * kRadians * across_m * std::cos(latitude_deg * kRadians),
          step_deg.y * kRadians * along_m};
}

absl::Status CheckMemory(double needed_bytes, int64_t max_bytes, const char* remedy) {
  if (needed_bytes <= static_cast<double>(max_bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the terrain needs %s of memory, and the limit is %s; %s, or raise the limit",
                      FormatBytes(needed_bytes), FormatBytes(max_bytes), remedy));
}

}  // namespace leeward
