// The whole ocean, short waves and foam too, for a renderer.
#pragma once

#include <mutex>
#include <span>

#include "client/water/water_cache.h"

namespace leeward {

struct OceanLayout {
  int resolution = 0;
  std::vector<double> sizes_m;  // Of each cascade.
  double sea_level_m = 0, significant_height_m = 0;

  size_t floats() const { return sizes_m.size() * ocean::kFields * resolution * resolution; }
};

// Safe on any thread. Calls wait for each other.
class OceanTextures {
 public:
  // Each cascade gets three RGBA textures, as leeward.h describes. If `texels` is null, nothing is
  // made.
  absl::StatusOr<OceanLayout> Fill(const WaterCache& cache, std::optional<double> time_s,
                                   std::span<float> texels);

 private:
  std::mutex mutex_;
  std::unique_ptr<Synthesizer> synthesizer_;
};

// Interleaves a cascade's planes into its textures.
void WriteTextures(std::span<const float> planes, std::span<float> texels);

}  // namespace leeward
