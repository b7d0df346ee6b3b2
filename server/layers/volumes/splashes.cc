#include "server/layers/volumes/splashes.h"

#include "server/layers/common/messages.h"

namespace leeward {
namespace {

constexpr double kJoiningCells = 24, kSoakS = 8;
// A splash moves by multiples of this, which are whole bricks of the static scene.
constexpr double kShiftCells = 4 * particles::kBrickSide;

double GapBetween(const Bounds& a, const Bounds& b) {
  const Vec3d gap = Magnitudes(a.Centre() - b.Centre()) - a.HalfSize() - b.HalfSize();
  return std::max({gap.x, gap.y, gap.z, 0.0});
}

}  // namespace

absl::StatusOr<v1::Volume> DescribeSplash(const v1::Volume& splashes, uint32_t id,
                                          const Vec3d& at_m) {
  if (!splashes.name().empty() || splashes.has_position_m() || splashes.above_ground() ||
      splashes.has_size_m() || !splashes.emitters().empty())
    return Invalid("name, position_m, size_m and emitters come with each splash; leave them out");
  if (splashes.kind_case() != v1::Volume::KIND_NOT_SET && !splashes.has_sph())
    return Invalid("sph is the only kind that needs no box; give that, or none");
  v1::Volume splash = splashes;
  splash.set_name(absl::StrFormat("splash-%d", id));
  Assign(at_m, *splash.mutable_position_m());
  if (!splash.sph().has_soak_s()) splash.mutable_sph()->set_soak_s(kSoakS);
  return splash;
}

Taker FindTaker(const VolumeEmitter& source, std::span<Volume* const> volumes) {
  Taker taker;
  double least_m = HUGE_VAL;
  for (Volume* volume : volumes) {
    const GridParams& grid = volume->settings().grid;
    if (!grid.boxless && volume->Feels(source)) return {.boxed = true};
    if (!grid.boxless || !volume->settings().bounds().Overlaps(source.bounds())) continue;
    const double gap_m = GapBetween(volume->Occupied(), source.bounds());
    if (gap_m >= least_m) continue;
    least_m = gap_m;
    // One that starts at the edge of another's reach would lose half of itself.
    const Vec3d from_m = source.centre - volume->settings().foot_m;
    taker = {false, volume,
             gap_m < kJoiningCells * grid.box.cell_m &&
                 Length(from_m) < 0.75 * kBoxlessReach * grid.box.cell_m};
  }
  return taker;
}

// Toward the middle of the liquid and never past it, so all that was within reach still is.
Vec3f ShiftOfSplash(const VolumeSettings& settings, const Bounds& liquid_m) {
  const double cell_m = settings.grid.box.cell_m;
  const Vec3d middle = (liquid_m.Centre() - settings.foot_m) / cell_m;
  Vec3f shift;
  for (int axis = 0; axis < 3; ++axis) {
    if (Abs(middle[axis]) + liquid_m.HalfSize()[axis] / cell_m > kBoxlessReach / 2.0)
      shift[axis] = static_cast<float>(kShiftCells * std::trunc(middle[axis] / kShiftCells));
  }
  return shift;
}

}  // namespace leeward
