// What the environment asks of the emulator. README.md lists the variables.
#pragma once

#include <cstdint>
#include <string>

namespace leeward::emulator {

struct Settings {
  enum class OnFinding { kExit, kContinue, kFault };
  enum class Lacks { kNothing, kDevice, kDriver, kNewDriver, kCufft };

  bool checks = true;
  OnFinding on_finding = OnFinding::kExit;
  Lacks lacks = Lacks::kNothing;
  uint64_t memory_bytes = uint64_t{16} << 30;
  std::string poison_file;
  std::string counts_file;
};

// Read once, at the first call.
const Settings& GetSettings();

}  // namespace leeward::emulator
