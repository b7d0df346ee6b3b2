// Checks a device by stepping every solver on it and on the CPU, and comparing them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/device/device.h"

namespace leeward {

struct SelfTestCase {
  std::string name;
  // The largest difference of any value of any cell, over that value's scale.
  double error = 0;
  double tolerance = 0;
  bool passed = false;
};

struct SelfTestReport {
  std::string device;
  std::string reference;
  std::vector<SelfTestCase> cases;
  bool passed = false;
};

// `device` is cuda, strict, cpu (its widest lanes, against its narrowest), or auto: cuda where
// there is a GPU, and otherwise strict.
absl::StatusOr<SelfTestReport> RunSelfTest(const std::string& device);

absl::StatusOr<SelfTestReport> CompareDevices(Device& device, Device& reference, int steps,
                                              bool until_failure = false);

// `choice` is auto, cpu, cuda or strict, and `threads` 0 takes every core. A GPU must first pass a
// short self-test. If it fails, auto logs an error and takes the CPU, and cuda is an error.
absl::StatusOr<std::shared_ptr<Device>> OpenCheckedDevice(const std::string& choice, int threads);

// The same, given what OpenCudaDevice returned.
absl::StatusOr<std::shared_ptr<Device>> CheckOrFallBack(absl::StatusOr<std::unique_ptr<Device>> gpu,
                                                        bool may_fall_back, int threads);

}  // namespace leeward
