#include "server/layers/volumes/blasts.h"

#include <algorithm>
#include <numbers>

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

constexpr size_t kMostBlasts = 4;
// A blast's air keeps its speed for so long, unless it has gone half of its radius by then.
constexpr double kBlastS = 0.1;
// Blasts bring liquid and matter up to this speed. Past it, they add no more than gravity would.
constexpr double kBlastedMps = 6, kEarthsGravityMps2 = 9.81;

double RadiusOf(const Emitter& blast) { return blast.shape.LeastWidth() / 2; }

const Emitter* FirstCovering(const std::vector<Emitter>& sources, const Vec3d& point_m) {
  const auto found = std::ranges::find_if(sources, [&](const Emitter& source) {
    const Vec3f from_m = Cast<float>(point_m - source.centre_m());
    return source.shape.Distance(Rotate(Conjugate(source.rotation), from_m)) < 0;
  });
  return found != sources.end() ? &*found : nullptr;
}

double DensityOf(const VolumeSettings& settings) {
  if (settings.solver == v1::Volume::kSph) return settings.sph.density_kgm3;
  if (settings.solver == v1::Volume::kMpm) return settings.mpm.density_kgm3;
  return settings.liquid.density_kgm3;
}

// Air that stops against a dense mass presses with ρ_air U² / 2, which sets that flowing at
// U sqrt(ρ_air / ρ): 3.5% for water. A splash is sheets and drops about a cell thick. They take up
// the momentum of all the air that comes at them, ρ_air U R for each square metre.
double SpeedGivenBy(const Emitter& blast, const VolumeSettings& settings) {
  const double lightness = kAirDensityKgm3 / DensityOf(settings);
  double share = std::sqrt(lightness);
  if (settings.grid.boxless)
    share = std::max(share, lightness * RadiusOf(blast) / settings.grid.box.cell_m);
  return std::min(share, 1.0) * blast.speed_mps * blast.strength;
}

v1::VolumeEmitter ImpulseOf(const Emitter& blast, double speed_mps) {
  v1::VolumeEmitter impulse;
  impulse.set_kind(v1::VolumeEmitter::KIND_IMPULSE);
  Assign(blast.centre_m(), *impulse.mutable_position_m());
  blast.shape.AssignTo(*impulse.mutable_shape());
  const double radians = 2 * std::atan2(Length(blast.rotation.v), blast.rotation.w);
  Assign(Cast<double>(Normalized(blast.rotation.v)) * (radians * 180 / std::numbers::pi),
         *impulse.mutable_turn_deg());
  // A cone or a capsule blows from one end.
  if (blast.offset_m == Vec3f{}) {
    impulse.set_outward_mps(speed_mps);
  } else {
    Assign(Cast<double>(Normalized(blast.offset_m)) * speed_mps, *impulse.mutable_velocity_mps());
  }
  return impulse;
}

}  // namespace

std::vector<Emitter> BlastsOn(const VolumeSettings& settings, const Bounds& content_m,
                              std::vector<Emitter> blasts) {
  const CellFrame frame(settings.grid);
  std::erase_if(blasts, [&](const Emitter& blast) {
    const Bounds reach_m = blast.shape.BoundsAt(blast.centre_m(), blast.rotation);
    return !(blast.speed_mps > 0) || !reach_m.Overlaps(content_m) ||
           !(settings.grid.boxless || frame.IsReachedFrom(blast.position_m, reach_m));
  });
  std::ranges::stable_sort(blasts, std::greater(), &Emitter::speed_mps);
  blasts.resize(std::min(blasts.size(), kMostBlasts));
  return blasts;
}

// A projection would take an outward impulse back whole, so the air must expand. It goes as far as
// the blast would carry it, but in at most half of the steps that a tick may have.
Emitter SourceOf(const Emitter& blast, const VolumeSettings& settings, double tick_s) {
  const GridParams& grid = settings.grid;
  const double way_m = std::min({blast.speed_mps * kBlastS, RadiusOf(blast) / 2,
                                 grid.cfl * grid.box.cell_m * settings.most_substeps / 2});
  Emitter source = blast;
  source.kind = EmitterKind::kRadial;
  source.speed_mps = static_cast<float>(way_m / tick_s);
  return source;
}

Surroundings AroundSources(const std::vector<Emitter>& sources, const Bounds& box_m) {
  const auto velocity_mps = [=](const Vec3d& point_m) {
    const Emitter* const source = FirstCovering(sources, point_m);
    if (source == nullptr) return Vec3f{};
    const Vec3d from_m = point_m - source->position_m;
    return Cast<float>(from_m * (source->speed_mps / std::max(Length(from_m), RadiusOf(*source))));
  };
  const auto is_forced = [=](const Vec3d& point_m) {
    const Emitter* const source = FirstCovering(sources, point_m);
    if (source == nullptr) return false;
    const Bounds middle_m =
        Bounds{source->position_m, source->position_m}.Grown(RadiusOf(*source) / 2);
    for (int axis = 0; axis < 3; ++axis) {
      if (point_m[axis] < box_m.low[axis] && middle_m.low[axis] < box_m.low[axis]) return true;
      if (point_m[axis] > box_m.high[axis] && middle_m.high[axis] > box_m.high[axis]) return true;
    }
    return false;
  };
  return {.velocity_mps = velocity_mps, .is_forced = is_forced};
}

std::vector<v1::VolumeEmitter> ImpulsesOf(std::span<const Emitter> blasts,
                                          const VolumeSettings& settings, double speed_mps,
                                          double tick_s) {
  const double allowed_mps = std::max(kBlastedMps - speed_mps, kEarthsGravityMps2 * tick_s);
  double sum_mps = 0;
  for (const Emitter& blast : blasts) sum_mps += SpeedGivenBy(blast, settings);
  std::vector<v1::VolumeEmitter> impulses;
  for (const Emitter& blast : blasts) {
    impulses.push_back(
        ImpulseOf(blast, SpeedGivenBy(blast, settings) * std::min(allowed_mps / sum_mps, 1.0)));
  }
  return impulses;
}

}  // namespace leeward
