// Checks of the numbers in descriptions and commands.
#pragma once

#include <string>

#include "kernels/math/vector.h"
#include "kernels/status.h"
#include "leeward/v1/geometry.pb.h"
#include "server/stream/vectors.h"

namespace leeward {

// NaN is in no range.
inline absl::StatusOr<double> InRange(const std::string& field, double value, double low,
                                      double high) {
  if (value >= low && value <= high) return value;
  return Invalid("%s is %g; give a number from %g to %g", field, value, low, high);
}

// Leaves `into` as it is unless the field is set.
template <class T>
absl::Status ReadOptional(const std::string& field, bool set, double value, double low, double high,
                          T& into) {
  if (!set) return absl::OkStatus();
  LW_ASSIGN_OR_RETURN(into, InRange(field, value, low, high));
  return absl::OkStatus();
}

inline absl::StatusOr<Vec3d> Finite(const std::string& field, const v1::Vec3& value) {
  const Vec3d v{value.x(), value.y(), value.z()};
  // The bound keeps squares finite.
  if (Length(v) <= 1e12) return v;
  return Invalid("%s is (%g, %g, %g); give finite numbers, under 1e12", field, v.x, v.y, v.z);
}

// Puts where the error is in front of its message.
inline absl::Status Within(const std::string& where, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), where + std::string(status.message())};
}

}  // namespace leeward
