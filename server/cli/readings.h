// The numbers that `simulate` takes from a sample.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "kernels/math/vector.h"
#include "leeward/v1/service.pb.h"

namespace leeward {

// For what a place does not have, such as the level of dry ground.
inline constexpr double kNoReading = std::numeric_limits<double>::quiet_NaN();

// The gusts' standard deviations.
struct GustDeviations {
  Vec3d axes_mps;
  // Both are level. In a calm there is no direction to go by.
  double along_mps = kNoReading, across_mps = kNoReading;
};

GustDeviations DeviationsOf(const v1::WindSample& wind);
// Where it blows from, clockwise from north. No reading in a calm.
double FromDegrees(const v1::WindSample& wind);
// Of the river, or of a volume's liquid. Waves are no flood.
double FloodDepthOf(const v1::PointSample& sample);

struct Reading {
  const char* name;  // With its unit.
  double value;
  bool has_peak = false;  // Its greatest value is worth reporting.
};

// The same names in the same order, for any sample of one world.
std::vector<Reading> ReadingsOf(const v1::PointSample& sample, bool has_volumes);

struct LoadReading {
  std::string kind;  // body, solid, collider or pin.
  std::string owner, name;
  // For a body, "total" or a medium. For the others, the volume or deformable that loads it.
  std::string source;
  Vec3d force_n, torque_nm;
};

std::vector<LoadReading> LoadsOf(const v1::SampleResponse& response,
                                 const std::vector<std::string>& solid_names);
std::vector<Reading> ReadingsOf(const LoadReading& load);

}  // namespace leeward
