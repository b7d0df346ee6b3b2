// Small runs that between them launch every kernel.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/device/device.h"

namespace leeward {

inline constexpr int kFullTrialSteps = 60, kStartUpTrialSteps = 8;
// Devices round differently (fused multiply-adds, a GPU's quick division): about 1e-7 an operation,
// which the pressure's c² multiplies. A wrong kernel is off by 1e-2 or more.
inline constexpr double kTrialTolerance = 1e-3;

struct Trial {
  const char* name;
  // Gives values over their scales, or NOT_FOUND if the device lacks a library that it needs.
  std::function<absl::StatusOr<std::vector<float>>(Device&)> run;
};

std::vector<Trial> AllTrials(int steps);

// The largest difference. It is huge if a value is missing or not finite.
double TrialError(std::span<const float> tried, std::span<const float> expected);

}  // namespace leeward
