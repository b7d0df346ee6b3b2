// From waves to their surface: a square of texels for each cascade. Texel (x, y) is at x and y
// times the cascade's size over the resolution, and the square repeats without end.
#pragma once

#include <memory>
#include <span>

#include <absl/status/status.h>

#include "kernels/device/kernel.h"
#include "kernels/ocean/waves.h"

namespace leeward {

class Synthesizer {
 public:
  // `fields` is ocean::kMotionFields or ocean::kFields.
  Synthesizer(Waves waves, int fields) : waves_(std::move(waves)), fields_(fields) {}
  virtual ~Synthesizer() = default;

  const Waves& waves() const { return waves_; }
  int fields() const { return fields_; }
  int texels() const { return waves_.params().resolution * waves_.params().resolution; }

  absl::Status Synthesize(const SeaMoment& moment) {
    const bool changed = waves_.Set(moment);
    return Run(changed, moment.time_s - std::exchange(last_s_, moment.time_s));
  }
  // A cascade's planes of ocean::Field, each row by row from the south. Valid until the next call
  // of either.
  virtual std::span<const float> Read(int cascade) = 0;

 private:
  virtual absl::Status Run(bool waves_changed, double since_s) = 0;

  Waves waves_;
  int fields_;
  double last_s_ = 0;
};

// On the calling thread, in SIMD lanes. The first form takes the widest that the processor has.
std::unique_ptr<Synthesizer> MakeHostSynthesizer(Waves waves, int fields);
std::unique_ptr<Synthesizer> MakeHostSynthesizer(Waves waves, int fields, Backend lanes);

}  // namespace leeward
