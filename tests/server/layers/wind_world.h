// The real wind layer, made from a world file's text and stepped in lockstep.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/math/vector.h"
#include "server/layers/table.h"

namespace leeward::testing {

// Takes a CommandBatch in protobuf's text format, and returns the notices.
absl::StatusOr<std::vector<std::string>> ApplyText(Scene& scene,
                                                   std::span<const std::unique_ptr<Layer>> layers,
                                                   const Sender& sender, const std::string& batch);

class WindWorld {
 public:
  static constexpr double kTickS = 0.05;

  // Change `context` first, if need be. It may be called again.
  absl::Status Load(const std::string& yaml);
  absl::StatusOr<std::vector<std::string>> Apply(const std::string& batch,
                                                 const std::string& owner = "tester") const {
    return ApplyText(*scene, {&layer, 1}, {owner, max_per_owner}, batch);
  }
  void Run(double seconds);
  absl::Status AdvanceTo(double time_s, Deadline deadline = {});

  absl::StatusOr<v1::WindSample> SampleAboveGround(const Vec3d& place_m);
  Vec3d VelocityAboveGround(const Vec3d& place_m);

  LayerContext context{.memory = std::make_shared<MemoryQuota>(int64_t{1} << 30)};
  int max_per_owner = 64;
  int most_things = 4096;
  std::shared_ptr<Scene> scene;
  std::unique_ptr<Layer> layer;
  uint64_t tick = 0;
  // Of the last Load.
  std::vector<std::string> warnings;
  std::vector<std::string> stages;
};

}  // namespace leeward::testing
