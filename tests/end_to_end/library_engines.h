// Each engine's axes and units, written out apart from the library's own conversions.
#pragma once

#include <ostream>

#include "leeward/leeward.h"

namespace leeward::testing {

struct Engine {
  const char* name;
  int32_t axes;
  double units;  // To a metre.
  LwPoint (*arrange)(double east, double north, double up);

  LwPoint Point(const LwPoint& m, const LwPoint& origin_m = {}) const {
    return arrange((m.x - origin_m.x) * units, (m.y - origin_m.y) * units,
                   (m.z - origin_m.z) * units);
  }
  LwVector Vector(const LwVector& m) const {
    const auto [x, y, z] = Point({m.x, m.y, m.z});
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  }
  friend void PrintTo(const Engine& engine, std::ostream* out) { *out << engine.name; }
};

inline constexpr Engine kEngines[] = {
    {"Unity", LW_AXES_UNITY, 1, [](double e, double n, double u) { return LwPoint{e, u, n}; }},
    {"Unreal", LW_AXES_UNREAL, 100, [](double e, double n, double u) { return LwPoint{e, -n, u}; }},
    {"Godot", LW_AXES_GODOT, 1, [](double e, double n, double u) { return LwPoint{e, u, -n}; }},
};

}  // namespace leeward::testing
