// The one check of a number that a user has given. NaN is in no range.
#pragma once

#include <string>

#include "kernels/status.h"

namespace leeward {

inline absl::Status CheckRange(const std::string& field, double value, double low, double high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return Invalid("%s is %g; give a number from %g to %g", field, value, low, high);
}

inline absl::StatusOr<double> InRange(const std::string& field, double value, double low,
                                      double high) {
  LW_RETURN_IF_ERROR(CheckRange(field, value, low, high));
  return value;
}

}  // namespace leeward
