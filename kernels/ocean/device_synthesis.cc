#include "kernels/ocean/device_synthesis.h"

#include <deque>

#include "kernels/device/fft.h"
#include "kernels/ocean/device_kernels.h"
#include "kernels/status.h"

namespace leeward {
namespace {

class DeviceSynthesizer final : public Synthesizer {
 public:
  DeviceSynthesizer(Device& device, Waves given, int fields, std::unique_ptr<DeviceFft> fft)
      : Synthesizer(std::move(given), fields),
        device_(device),
        fft_(std::move(fft)),
        read_(static_cast<size_t>(fields) * texels()),
        squares_(device, FirstOf(waves().cascades().size())),
        surface_(device, std::vector<float>(squares_.size())) {
    for (size_t i = 0; i < waves().cascades().size(); ++i) planes_.emplace_back(device);
  }

  std::span<const float> Read(int cascade) override {
    surface_.Read(FirstOf(cascade), read_);
    return read_;
  }

 private:
  int64_t FirstOf(size_t cascade) const { return static_cast<int64_t>(cascade * read_.size()); }

  absl::Status Run(bool waves_changed, double since_s) override {
    const std::vector<Cascade>& cascades = waves().cascades();
    for (size_t i = 0; i < cascades.size(); ++i) {
      if (waves_changed) planes_[i].Assign(cascades[i].planes);
      device_.ForEach("ocean.evolve", texels(),
                      ocean::EvolveWaves{waves().params().resolution, cascades[i].side,
                                         fields() / 2, waves().EvolutionOf(cascades[i]),
                                         planes_[i].const_view(), FirstOf(i), squares_.view()});
    }
    LW_RETURN_IF_ERROR(device_.status());
    LW_RETURN_IF_ERROR(fft_->Invert(squares_));
    for (size_t i = 0; i < cascades.size(); ++i) {
      device_.ForEach(
          "ocean.finish", texels(),
          ocean::FinishSurface{texels(), fields(), waves().FoamingOf(cascades[i], since_s),
                               FirstOf(i), squares_.const_view(), surface_.view()});
    }
    return device_.status();
  }

  Device& device_;
  const std::unique_ptr<DeviceFft> fft_;
  std::vector<float> read_;
  std::deque<Buffer<float>> planes_;
  Buffer<float> squares_, surface_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Synthesizer>> MakeDeviceSynthesizer(Device& device, Waves waves,
                                                                   int fields) {
  const int squares = static_cast<int>(waves.cascades().size()) * fields / 2;
  LW_ASSIGN_OR_RETURN(std::unique_ptr<DeviceFft> fft,
                      PlanFft(device, waves.params().resolution, squares));
  return std::make_unique<DeviceSynthesizer>(device, std::move(waves), fields, std::move(fft));
}

}  // namespace leeward
