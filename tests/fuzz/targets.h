// All that reads outside bytes, as targets for libFuzzer and for the seeded mutation test.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace leeward::testing {

struct FuzzTarget {
  std::string name;
  // Inputs that the product accepts.
  std::vector<std::string> (*seeds)();
  // Whether the product accepted the input. An error means that it broke one of its promises.
  absl::StatusOr<bool> (*run)(std::string_view input);
};

// The server's files.
std::vector<FuzzTarget> FileTargets();
// What a client receives.
std::vector<FuzzTarget> StreamTargets();
std::vector<FuzzTarget> WaterTargets();
std::vector<FuzzTarget> VolumeTargets();
std::vector<FuzzTarget> SurfaceTargets();
std::vector<FuzzTarget> DeformableTargets();
std::vector<FuzzTarget> BodyTargets();

inline std::vector<FuzzTarget> AllFuzzTargets() {
  std::vector<FuzzTarget> targets;
  for (const auto list : {FileTargets, StreamTargets, WaterTargets, VolumeTargets, SurfaceTargets,
                          DeformableTargets, BodyTargets}) {
    for (const FuzzTarget& target : list()) targets.push_back(target);
  }
  return targets;
}

}  // namespace leeward::testing
