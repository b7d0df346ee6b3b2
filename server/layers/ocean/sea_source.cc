#include "server/layers/ocean/sea_source.h"

#include <chrono>

#include "kernels/ocean/device_synthesis.h"
#include "kernels/ocean/spectrum.h"
#include "kernels/status.h"
#include "server/layers/water/sea_reach.h"

namespace leeward {
namespace {

constexpr int kKeptFrames = 8;
constexpr double kLeastSeabedSpacingM = 4;

int64_t BytesOf(const OceanParams& params, int64_t frames) {
  const int64_t values =
      int64_t{params.cascades} * params.resolution * params.resolution * ocean::kMotionFields;
  return values * (3 * int64_t{sizeof(float)} + frames * int64_t{sizeof(int16_t)});
}

// The significant height of the part of the spectrum that the cascades' bands hold.
double HeightOfCascades(const OceanParams& params, const SeaWind& wind) {
  Waves waves(params, kShortestSwellM);
  waves.Set({{{{.from = wind, .to = wind}}}, 0});
  return waves.SignificantHeight();
}

}  // namespace

absl::StatusOr<std::shared_ptr<SeaSource>> SeaSource::Create(const v1::World& world,
                                                             const LayerContext& context) {
  LW_ASSIGN_OR_RETURN(const OceanSettings settings, ReadOceanSettings(world, *context.terrain));
  if (world.ocean().has_tide() && settings.params.tide_range_m == 0)
    context.warn("ocean.tide has no range_m, so it does nothing");
  Floor ground{context.terrain};
  LW_ASSIGN_OR_RETURN(ground.reach, FindSeaReach(world, context));
  LW_ASSIGN_OR_RETURN(ground.coast, Coast::Of(world, settings.params, context));
  // The host reads what a GPU makes, so it needs as much either way.
  const Footprint need{BytesOf(settings.params, kKeptFrames),
                       context.device->is_gpu() ? 2 * BytesOf(settings.params, 0) : 0};
  LW_ASSIGN_OR_RETURN(LayerHome home,
                      LayerHome::Take(context, "the ocean", need, "lower ocean.resolution"));
  const Waves waves(settings.params, kShortestSwellM);
  const double held_m = HeightOfCascades(settings.params, settings.wind),
               whole_m = Spectrum(settings.params, settings.wind).SignificantHeight();
  if (held_m < 0.9 * whole_m - 0.02) {
    context.warn(
        absl::StrFormat("the ocean's cascades hold waves of %.2f m, of the %.2f m that its wind "
                        "raises; raise ocean.size_m "
                        "for a storm's long waves, or ocean.cascades for a breeze's short ones",
                        held_m, whole_m));
  }
  std::unique_ptr<Synthesizer> synthesizer;
  if (home.device->is_gpu()) {
    auto on_gpu = MakeDeviceSynthesizer(*home.device, waves, ocean::kMotionFields);
    if (on_gpu.ok()) {
      synthesizer = *std::move(on_gpu);
    } else {
      home.memory.Resize({need.host_bytes});
      context.warn(absl::StrFormat("%s; the ocean runs on the CPU", on_gpu.status().message()));
    }
  }
  if (!synthesizer) synthesizer = MakeHostSynthesizer(waves, ocean::kMotionFields);
  return std::make_shared<SeaSource>(std::move(home), std::move(synthesizer), settings,
                                     std::move(ground), world, context.memory);
}

SeaSource::SeaSource(LayerHome home, std::unique_ptr<Synthesizer> synthesizer,
                     const OceanSettings& settings, Floor ground, const v1::World& world,
                     std::shared_ptr<MemoryQuota> memory)
    : home_(std::move(home)),
      synthesizer_(std::move(synthesizer)),
      settings_(settings),
      waters_(WatersOf(world)),
      memory_(std::move(memory)),
      ground_(std::move(ground)),
      seabed_{
          terrain_->sea_level_m.value_or(0),
          settings.params.depth_m,
          terrain_->origin_m,
          {terrain_->origin_m.x + terrain_->size_m.x, terrain_->origin_m.y + terrain_->size_m.y},
          terrain_->sea_level_m.has_value(),
          settings.has_river ? std::optional(settings.params.tide_range_m / 2) : std::nullopt},
      seabed_grid_(SurfaceGrid{
          terrain_->origin_m, terrain_->size_m,
          std::max({terrain_->spacing_m.x, terrain_->spacing_m.y, kLeastSeabedSpacingM})}
                       .WithAllLevels()),
      history_{{{.from = settings.wind, .to = settings.wind}}} {}

absl::StatusOr<SeaSource::Floor> SeaSource::GroundAfter(const GroundChange& change) const {
  const LayerContext context{.terrain = change.after, .memory = memory_};
  Floor ground{change.after};
  LW_ASSIGN_OR_RETURN(ground.reach, SeaReachAfter(ground_.reach, waters_, context, change));
  LW_ASSIGN_OR_RETURN(ground.coast,
                      Coast::After(ground_.coast, waters_, settings_.params, context, change));
  return ground;
}

bool SeaSource::SwapGround(Floor& ground) {
  std::swap(ground_, ground);
  terrain_ = ground_.terrain.get();
  return ground_.reach != ground.reach;
}

// Ground that lies behind something higher counts as that high. A river floods such ground itself,
// so then the sea never covers it.
float SeaSource::SeabedNode(const Place2& node) const {
  if (ground_.reach == nullptr) return SeaReach::kHighestM;
  const Vec2d at = seabed_grid_.PlaceOf(node);
  const double step_m = kSeabedFormat[0].step, own_m = terrain_->HeightAt(at.x, at.y);
  if (const double rise_m = ground_.reach->RiseToReach(at.x, at.y);
      rise_m > ground_.reach->RiseOver(own_m))
    return static_cast<float>(settings_.has_river ? SeaReach::kHighestM : rise_m);
  const double height_m = Clamp(own_m - seabed_.sea_level_m, -20'000.0, SeaReach::kHighestM);
  return static_cast<float>(step_m * std::round(height_m / step_m));
}

double SeaSource::LakeDepthAt(double x_m, double y_m) const {
  if (!terrain_->lakes.level_at) return 0;
  const double ground_m = terrain_->HeightAt(x_m, y_m);
  return std::max(terrain_->lakes.level_at(x_m, y_m, ground_m) - ground_m, 0.0);
}

Undulation SeaSource::WavesAt(const Swell& swell, const Vec2d& at_m, double depth_m,
                              double shortest_m) const {
  const Shore shore =
      Shore::Of(swell.climate(), coast().OpennessAt(swell.climate(), at_m.x, at_m.y),
                static_cast<float>(depth_m));
  return swell.At(at_m.x, at_m.y, shore, shortest_m);
}

double SeaSource::BedAt(double x_m, double y_m) const {
  return seabed_.At(x_m, y_m, [this](double east_m, double north_m) {
    const double x = (east_m - seabed_grid_.first_m.x) / seabed_grid_.spacing_m;
    const double y = (north_m - seabed_grid_.first_m.y) / seabed_grid_.spacing_m;
    const int west = static_cast<int>(x), south = static_cast<int>(y);
    return Square{static_cast<float>(x - west), static_cast<float>(y - south)}.Blend(
        std::array{SeabedNode({west, south}), SeabedNode({west + 1, south}),
                   SeabedNode({west, south + 1}), SeabedNode({west + 1, south + 1})});
  });
}

absl::StatusOr<std::shared_ptr<const SwellFrame>> SeaSource::FrameAt(int64_t index) {
  const SeaMoment moment = SwellFrame::MomentOf(history_, index);
  if (const auto kept = frames_.find(index);
      kept != frames_.end() && kept->second->moment == moment)
    return kept->second;
  if (frames_.size() >= kKeptFrames) {
    const int64_t first = frames_.begin()->first, last = frames_.rbegin()->first;
    frames_.erase(index - first > last - index ? first : last);
  }
  const auto start = std::chrono::steady_clock::now();
  auto frame = MakeSwellFrame(*synthesizer_, moment);
  making_s_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++made_;
  status_.Update(frame.status());
  if (frame.ok()) frames_[index] = *frame;
  return frame;
}

absl::StatusOr<SeaSource::Surface> SeaSource::At(double time_s) {
  const int64_t index = SwellFrame::IndexAt(time_s);
  LW_ASSIGN_OR_RETURN(const auto before, FrameAt(index));
  LW_ASSIGN_OR_RETURN(const auto after, FrameAt(index + 1));
  return Surface{before, after, Swell(*before, *after, time_s)};
}

LayerStats SeaSource::stats() const {
  const SeaWind wind = SeaMoment(history_, now_s()).before;
  // It takes milliseconds, so small changes wait.
  if (!height_m_ || std::abs(height_m_->first.speed_mps - wind.speed_mps) > 0.02 * wind.speed_mps)
    height_m_ = {wind, HeightOfCascades(settings_.params, wind)};
  LayerStats stats{.steps = made_,
                   .step_s = kSwellFrameS,
                   .host_bytes = BytesOf(settings_.params, std::ssize(frames_)),
                   .phase_seconds = {{"frames", making_s_}},
                   .figures = {{"wave_height_m", "leeward_layer_wave_height_meters",
                                "The sea's significant wave height.", height_m_->second}}};
  if (seabed_.has_sea) {
    stats.figures.push_back({"sea_level_m", "leeward_layer_sea_level_meters",
                             "The sea's level, with its tide.", LevelAt(elapsed_s_)});
  }
  home_.AddTo(stats);
  return stats;
}

}  // namespace leeward
