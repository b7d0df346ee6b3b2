#include "kernels/particles/seeds.h"

#include <algorithm>

#include "kernels/grid/field.h"
#include "kernels/particles/access.h"

namespace leeward::particles {
namespace {

// Roberts's evenly spread sequence in two dimensions steps by this.
constexpr Vec3d kRoberts{0.7548776662, 0.5698402910, 0};

// A stream flattens where it lands, which would press each file of a lattice into one clump. So
// each layer across the stream is shifted within its own plane, by up to half a spacing.
Vec3f Staggered(Vec3f point, const Vec3f& velocity, const Vec3d& travel) {
  const Vec3f speeds{Abs(velocity.x), Abs(velocity.y), Abs(velocity.z)};
  const int along = speeds.z >= Max(speeds.x, speeds.y) ? 2 : speeds.y > speeds.x ? 1 : 0;
  const double layer = std::floor(2 * (point[along] - travel[along]));
  for (int across = 0; across < 2; ++across)
    point[(along + 1 + across) % 3] +=
        static_cast<float>(0.499 * std::remainder(layer * kRoberts[across], 1.0));
  return point;
}

}  // namespace

double Seeds::LongestStep(std::span<const CellEmitter> sources) {
  double step_s = HUGE_VAL;
  for (const CellEmitter& body : sources)
    step_s =
        std::min<double>(step_s, body.shape.LeastWidth() / std::max(Length(body.velocity), 1e-6f));
  return step_s;
}

std::pair<Vec3f, Vec3f> Seeds::Unfed(const CellFrame& frame) {
  Vec3f low = frame.low(), high = frame.high();
  for (int axis = 0; axis < 2; ++axis) {
    if (grid::HasSide(frame.params().open_sides, axis, 0)) low[axis] += kFedBand;
    if (grid::HasSide(frame.params().open_sides, axis, 1)) high[axis] -= kFedBand;
  }
  return {low, high};
}

template <class Visit>
void Seeds::ForEachPoint(const Bounds& bounds, const Vec3d& travel, const Visit& visit) const {
  Vec3i first, last;
  Vec3f shift;
  for (int axis = 0; axis < 3; ++axis) {
    shift[axis] = static_cast<float>(std::fmod(0.25 + travel[axis], 0.5));
    const double start = frame_.low()[axis], end = frame_.high()[axis];
    first[axis] =
        static_cast<int>(std::ceil(2 * (Clamp(bounds.low[axis], start, end) - shift[axis])));
    last[axis] =
        static_cast<int>(std::ceil(2 * (Clamp(bounds.high[axis], start, end) - shift[axis]))) - 1;
  }
  for (int z = first.z; z <= last.z && !crowded_; ++z) {
    grid::ForEachPlace({first.x, first.y, z}, {last.x, last.y, z},
                       [&](const Vec3i& half) { visit(Cast<float>(half) * 0.5f + shift); });
  }
}

bool Seeds::InBand(const Vec3f& point) const {
  return unfed_ && (point.x < unfed_->first.x || point.y < unfed_->first.y ||
                    point.x > unfed_->second.x || point.y > unfed_->second.y);
}

void Seeds::Add(const Seed& seed) {
  crowded_ |= std::ssize(seeds_) >= room_;
  if (!crowded_) seeds_.push_back(seed);
}

void Seeds::FillBands(const Surroundings& water, const std::pair<Vec3f, Vec3f>& unfed) {
  unfed_ = unfed;
  const Vec3d end = Cast<double>(frame_.high());
  // The flow differs from place to place, so the lattice cannot travel with it. It hops instead.
  // If it stood still, a slow flow would never leave the bands.
  const Vec3d hop = kRoberts * (0.5 * static_cast<double>(steps_));
  ForEachPoint({{1, 1, 1}, {end.x, end.y, 1.5}}, hop, [&](Vec3f point) {
    if (!InBand(point)) return;
    const Vec3d foot_m = frame_.ToWorld(point);
    const double top = std::min<double>(
        frame_.ToCells({foot_m.x, foot_m.y, water.level_m(foot_m.x, foot_m.y)}).z, end.z);
    const Vec3f velocity = water.velocity_mps(foot_m) / frame_.cell_m();
    for (; point.z < top; point.z += 0.5f) Add({point, velocity});
  });
}

void Seeds::FillSources(std::span<const CellEmitter> sources) {
  for (size_t index = 0; index < sources.size(); ++index) {
    const CellEmitter& source = sources[index];
    const Vec3d travel = Cast<double>(source.velocity) * age_s_;
    const bool staggered =
        source.kind == VolumeEmitterKind::kMatterSource && Length(source.velocity) > 0;
    ForEachPoint(source.bounds().Grown(staggered ? 0.25 : 0), travel, [&](Vec3f point) {
      if (staggered) point = Staggered(point, source.velocity, travel);
      const auto holds = [&](const CellEmitter& body) {
        return body.Distance(point - body.centre) < 0;
      };
      if (crowded_ || !holds(source) || InBand(point) ||
          std::ranges::any_of(sources.first(index), holds))
        return;
      Add({point, source.VelocityAt(point - source.centre), source.spin});
    });
  }
}

std::vector<float> Seeds::Planes(int planes, bool affine) const {
  const size_t count = seeds_.size();
  std::vector<float> values(planes * count);
  for (size_t i = 0; i < count; ++i) {
    const auto& [position, velocity, spin] = seeds_[i];
    const Vec3f vectors[] = {
        position, velocity, {0, -spin.z, spin.y}, {spin.z, 0, -spin.x}, {-spin.y, spin.x, 0}};
    static_assert(3 * std::size(vectors) == kAffinePlanes);
    for (int plane = 0; plane < (affine ? kAffinePlanes : kPlainPlanes); ++plane)
      values[plane * count + i] = vectors[plane / 3][plane % 3];
  }
  return values;
}

}  // namespace leeward::particles
