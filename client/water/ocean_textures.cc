#include "client/water/ocean_textures.h"

#include "client/water/water_sampler.h"
#include "kernels/status.h"

namespace leeward {

void WriteTextures(std::span<const float> planes, std::span<float> texels) {
  using enum ocean::Field;
  constexpr ocean::Field kChannels[3][4] = {{kShiftX, kShiftY, kHeight, kFoam},
                                            {kSlopeX, kSlopeY, kStretchXX, kStretchYY},
                                            {kFlowX, kFlowY, kFlowZ, kStretchXY}};
  const size_t count = planes.size() / kFields;
  for (size_t texture = 0; texture < 3; ++texture) {
    const auto plane = [&](int channel) { return &planes[kChannels[texture][channel] * count]; };
    const float *red = plane(0), *green = plane(1), *blue = plane(2), *alpha = plane(3);
    float* const out = &texels[4 * texture * count];
    for (size_t i = 0; i < count; ++i) {
      out[4 * i] = red[i];
      out[4 * i + 1] = green[i];
      out[4 * i + 2] = blue[i];
      out[4 * i + 3] = alpha[i];
    }
  }
}

absl::StatusOr<OceanLayout> OceanTextures::Fill(const WaterCache& cache,
                                                std::optional<double> time_s,
                                                std::span<float> texels) {
  const std::scoped_lock lock(mutex_);
  const auto [world, sea] = [&] {
    const Published<WaterSnapshot>::Reader water(cache.published());
    return std::pair(water->world, water->sea);
  }();
  if (sea == nullptr) {
    return absl::UnavailableError(
        "the sea's state has not come; check that the world has an ocean, set an interest, and ask "
        "again");
  }
  if (!synthesizer_ || synthesizer_->waves().params() != world->ocean) {
    synthesizer_ = MakeHostSynthesizer(Waves(world->ocean), ocean::kFields);
  }
  const auto [now_s, level_m] = [&] {
    const WaterSampler sampler(cache, time_s);
    return std::pair(sampler.time_s(), sampler.sea_level_m());
  }();
  OceanLayout layout{.resolution = world->ocean.resolution, .sea_level_m = level_m};
  for (const Cascade& cascade : synthesizer_->waves().cascades())
    layout.sizes_m.push_back(cascade.size_m);
  if (texels.data() == nullptr) return layout;
  if (texels.size() < layout.floats())
    return Invalid("texels has room for %d floats; give it %d", texels.size(), layout.floats());

  const SeaMoment moment(*sea, now_s);
  LW_RETURN_IF_ERROR(synthesizer_->Synthesize(moment));
  const size_t each = layout.floats() / layout.sizes_m.size();
  for (size_t cascade = 0; cascade < layout.sizes_m.size(); ++cascade) {
    WriteTextures(synthesizer_->Read(static_cast<int>(cascade)),
                  texels.subspan(cascade * each, each));
  }
  layout.significant_height_m = synthesizer_->waves().SignificantHeight();
  return layout;
}

}  // namespace leeward
