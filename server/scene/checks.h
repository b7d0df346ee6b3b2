// Checks of the numbers and names in descriptions and commands.
#pragma once

#include <algorithm>
#include <string>

#include <absl/strings/ascii.h>

#include "kernels/math/vector.h"
#include "kernels/range.h"
#include "leeward/v1/geometry.pb.h"
#include "server/stream/vectors.h"

namespace leeward {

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

// Of a world, or of a thing that has files or metrics named after it.
inline absl::Status CheckPlainName(const std::string& name) {
  constexpr size_t kLongest = 64;
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  if (!name.empty() && name.size() <= kLongest && std::ranges::all_of(name, allowed))
    return absl::OkStatus();
  return Invalid("name is \"%.80s\"; set it to 1 to %d letters, digits, '.', '-' and '_'", name,
                 kLongest);
}

// Puts where the error is in front of its message.
inline absl::Status Within(const std::string& where, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), where + std::string(status.message())};
}

}  // namespace leeward
