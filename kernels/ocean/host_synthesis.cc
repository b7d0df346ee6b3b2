#include "kernels/device/denormals.h"
#include "kernels/device/widths.h"
#include "kernels/ocean/host_pass.h"
#include "kernels/ocean/synthesis.h"

namespace leeward {
namespace {

struct alignas(64) Line {
  float lanes[ocean::kWidestLanes];
};

auto* CodeFor(Backend lanes) {
#ifdef LW_HAS_WIDE_LANES
  if (lanes == Backend::kLanes16) return ocean::RunHostPass<Backend::kLanes16>;
  if (lanes == Backend::kLanes8) return ocean::RunHostPass<Backend::kLanes8>;
#endif
  return lanes == Backend::kScalar ? ocean::RunHostPass<Backend::kScalar>
                                   : ocean::RunHostPass<Backend::kLanes4>;
}

class HostSynthesizer final : public Synthesizer {
 public:
  HostSynthesizer(Waves given, int fields, Backend lanes)
      : Synthesizer(std::move(given), fields),
        code_(CodeFor(lanes)),
        fft_(waves().params().resolution) {
    const size_t size = fft_.view().size;
    size_t side = 0;
    for (const Cascade& cascade : waves().cascades()) side = std::max<size_t>(side, cascade.side);
    evolved_.resize(7 * size);
    line_.resize(2 * size);
    halfway_.resize(fields * size * side / ocean::kWidestLanes);
    surface_.resize(waves().cascades().size() * fields * texels() / ocean::kWidestLanes);
  }

  std::span<const float> Read(int cascade) override {
    return {PlanesOf(cascade), static_cast<size_t>(fields()) * texels()};
  }

 private:
  float* PlanesOf(int cascade) {
    return reinterpret_cast<float*>(surface_.data()) + int64_t{cascade} * fields() * texels();
  }

  absl::Status Run(bool /*waves_changed*/, double since_s) override {
    const FlushDenormals flush;
    const auto floats = [](std::vector<Line>& lines) {
      return reinterpret_cast<float*>(lines.data());
    };
    for (int index = 0; const Cascade& cascade : waves().cascades()) {
      code_({fft_.view(), cascade.side, fields() / 2, waves().EvolutionOf(cascade),
             waves().FoamingOf(cascade, since_s), cascade.planes.data(), floats(evolved_),
             floats(line_), floats(halfway_), PlanesOf(index++)});
    }
    return absl::OkStatus();
  }

  void (*const code_)(const ocean::HostPass&);
  const FftPlan fft_;
  std::vector<Line> evolved_, line_, halfway_, surface_;
};

}  // namespace

std::unique_ptr<Synthesizer> MakeHostSynthesizer(Waves waves, int fields) {
  return MakeHostSynthesizer(std::move(waves), fields, CpuBackends().back());
}

std::unique_ptr<Synthesizer> MakeHostSynthesizer(Waves waves, int fields, Backend lanes) {
  return std::make_unique<HostSynthesizer>(std::move(waves), fields, lanes);
}

}  // namespace leeward
