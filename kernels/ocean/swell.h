// The sea's surface at points, for gameplay. Server and client share this code.
//
// The surface is made four times a second, at whole multiples of kSwellFrameS of world time.
// Between two frames each texel follows Hermite's cubic through its positions and velocities. So
// everyone has the same surface at every time, and a query needs no transform.
#pragma once

#include <memory>
#include <vector>

#include <absl/status/statusor.h>

#include "kernels/ocean/shore.h"
#include "kernels/ocean/synthesis.h"

namespace leeward {

inline constexpr double kSwellFrameS = 0.25;
// Shorter waves turn too far between two frames. Together they are about 5 mm high.
inline constexpr double kShortestSwellM = 0.7;

struct SwellFrame {
  struct Patch {
    double texels_per_m = 0;
    float metres = 0, metres_per_s = 0;  // Of a unit of its texels.
    std::vector<int16_t> texels;         // Each has the fields of ocean::kMotionFields.
  };

  static int64_t IndexAt(double time_s) {
    return static_cast<int64_t>(std::floor(time_s / kSwellFrameS));
  }
  static SeaMoment MomentOf(const SeaHistory& history, int64_t index) {
    return {history, static_cast<double>(index) * kSwellFrameS};
  }

  SeaMoment moment;
  int resolution = 0;
  float choppiness = 0;
  float significant_height_m = 0;
  SeaClimate climate;
  std::vector<Patch> patches;
};

// The synthesizer's waves must be those over kShortestSwellM.
absl::StatusOr<std::shared_ptr<const SwellFrame>> MakeSwellFrame(Synthesizer& synthesizer,
                                                                 const SeaMoment& moment);

// The surface at one time. It never allocates.
class Swell {
 public:
  static constexpr size_t kBatch = 16;
  struct Query {
    double x_m = 0, y_m = 0;
    const Shore* shore = nullptr;
  };

  // The frames are neighbours, with the time between them. They must outlive it.
  Swell(const SwellFrame& before, const SwellFrame& after, double time_s);

  float significant_height_m() const { return significant_height_m_; }
  const SeaClimate& climate() const { return climate_; }
  // The water that the choppy shift has brought to the place. Cascades whose waves are all under
  // `shortest_m` are left out.
  Undulation At(double x_m, double y_m, const Shore& shore, double shortest_m = 0) const {
    const Query query{x_m, y_m, &shore};
    Undulation wave;
    At({&query, 1}, {&wave, 1}, shortest_m);
    return wave;
  }
  // The same for up to kBatch places, whose waits for memory then overlap.
  void At(std::span<const Query> queries, std::span<Undulation> waves, double shortest_m = 0) const;

 private:
  const SwellFrame &before_, &after_;
  float significant_height_m_;
  SeaClimate climate_;
  // Hermite's weights of the frames' positions and velocities, and those weights' rates.
  float weights_[4], rates_[4];
};

}  // namespace leeward
