// The water at a point, as `sample` and `watch` print it.
#pragma once

#include <absl/strings/str_format.h>

#include "client/cli/json.h"
#include "kernels/water/point.h"

namespace leeward::cli {

inline constexpr char kWaterHeading[] = " water    height   depth    east   north      up";

inline WaterPoint ToWater(const v1::WaterSample& sample) {
  const Vec3f normal = Cast<float>(ToVector(sample.normal()));
  if (sample.kind() < v1::WaterSample::KIND_RIVER || sample.kind() > v1::WaterSample::KIND_LIQUID)
    return {};
  return {static_cast<WaterKind>(sample.kind()),
          sample.height_m(),
          static_cast<float>(sample.depth_m()),
          -normal.x / normal.z,
          -normal.y / normal.z,
          Cast<float>(ToVector(sample.velocity_mps()))};
}

inline const char* NameOf(WaterKind kind) {
  constexpr const char* kNames[] = {"none", "river", "sea", "liquid"};
  return kNames[static_cast<int>(kind)];
}

inline Json WaterJson(const WaterPoint& water) {
  return {{"kind", NameOf(water.kind)},
          {"height_m", water.height_m},
          {"depth_m", water.depth_m},
          {"normal", ToJson(Cast<double>(water.normal()))},
          {"velocity_mps", ToJson(Cast<double>(water.velocity_mps))}};
}

inline std::string WaterColumns(const WaterPoint& water) {
  if (water.kind == WaterKind::kNone) return absl::StrFormat("%6s %41s", "none", "");
  const Vec3f& v = water.velocity_mps;
  return absl::StrFormat("%6s %9.3f %7.2f %7.2f %7.2f %7.2f", NameOf(water.kind), water.height_m,
                         water.depth_m, v.x, v.y, v.z);
}

}  // namespace leeward::cli
