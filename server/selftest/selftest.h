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
  // Why it did not run, such as the lack of a library. It has then neither passed nor failed.
  std::string skip_reason;

  bool skipped() const { return !skip_reason.empty(); }
  bool failed() const { return !passed && !skipped(); }
};

struct SelfTestReport {
  std::string device;
  std::string reference;
  std::vector<SelfTestCase> cases;
};

absl::Status UnknownDevice(const std::string& name);

// `device` is cuda, strict, cpu (its widest lanes, against its narrowest), or auto: cuda where
// there is a GPU, and otherwise strict.
absl::StatusOr<SelfTestReport> RunSelfTest(const std::string& device, int steps);

absl::StatusOr<SelfTestReport> CompareDevices(Device& device, Device& reference, int steps,
                                              bool until_failure = false);

// A short self-test. A trial that is skipped gets a warning, and is no error.
absl::Status CheckAtStartUp(Device& gpu);

}  // namespace leeward
