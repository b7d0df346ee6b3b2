#include "server/layers/volumes/surroundings.h"

#include "server/layers/common/messages.h"
#include "server/layers/volumes/settings.h"

namespace leeward {
namespace {

constexpr int kWaterSpans = 16, kMostWindSpans = 16;
constexpr double kAloftM = 1e9;
constexpr Vec3i kFewSpans{3, 3, 3};

// A jet's cells count the eddies at its edge as gusts, which can be as fast as the jet. A fluid
// that takes the jet in makes those eddies itself, so it gets no more than the weather's gusts can
// be.
Vec3f WithWeathersGusts(const WindPoint& wind, const WindPoint& aloft) {
  constexpr float kGustiest = 0.3f;
  const Vec3f gust_mps = wind.gusty_mps - wind.mean_mps;
  const float most_mps = kGustiest * Length(aloft.mean_mps);
  return wind.mean_mps + gust_mps * std::min(most_mps / std::max(Length(gust_mps), 1e-6f), 1.0f);
}

// The wind at the nodes of a lattice over some bounds.
class WindLattice {
 public:
  // With `sides_only`, the nodes inside are left at 0.
  WindLattice(const Tick& tick, const Bounds& bounds_m, const Vec3i& spans, bool sides_only,
              const Terrain& terrain)
      : low_m_(bounds_m.low),
        nodes_{{-0.5, -0.5, -0.5}, 1, spans + Vec3i{1, 1, 1}},
        winds_mps_(nodes_.count()) {
    for (int axis = 0; axis < 3; ++axis)
      span_m_[axis] = (bounds_m.high[axis] - low_m_[axis]) / spans[axis];
    std::vector<Vec3d> points_m;
    std::vector<int> indices;
    nodes_.ForEachCell([&](const Vec3i& node, int index) {
      if (sides_only && node.x % spans.x != 0 && node.y % spans.y != 0 && node.z % spans.z != 0)
        return;
      Vec3d& at_m = points_m.emplace_back(
          low_m_ + Vec3d{node.x * span_m_.x, node.y * span_m_.y, node.z * span_m_.z});
      // The wind grows fastest just over the ground, so a line from there would fall short of it.
      at_m.z = std::max(at_m.z, FloorOf(terrain, at_m.x, at_m.y) + span_m_.z / 8);
      indices.push_back(index);
    });
    // The top corner of the wind has the weather's own.
    points_m.push_back({terrain.origin_m.x, terrain.origin_m.y, kAloftM});
    const std::vector<WindPoint> winds = tick.fields.WindAt(points_m, tick.world_time_s);
    for (size_t i = 0; i < indices.size(); ++i) {
      winds_mps_[indices[i]] = WithWeathersGusts(winds[i], winds.back());
      if (winds[i].cell_m > 0) finest_cell_m_ = std::min<double>(finest_cell_m_, winds[i].cell_m);
    }
  }

  double finest_cell_m() const { return finest_cell_m_; }
  // Outside the bounds, it is as at the nearest point of their sides.
  Vec3f operator()(const Vec3d& point_m) const {
    const Vec3d from_m = point_m - low_m_;
    return nodes_.ValueAt(winds_mps_,
                          {from_m.x / span_m_.x, from_m.y / span_m_.y, from_m.z / span_m_.z});
  }

 private:
  Vec3d low_m_, span_m_;
  VolumeBox nodes_;
  std::vector<Vec3f> winds_mps_;
  double finest_cell_m_ = HUGE_VAL;
};

}  // namespace

double FinestWindCellIn(const Tick& tick, const Bounds& box_m, const Terrain& terrain) {
  return WindLattice(tick, box_m, kFewSpans, false, terrain).finest_cell_m();
}

// Two nodes to a cell of the wind follow all that it can hold.
Surroundings WindAround(const Tick& tick, const VolumeBox& box, double wind_cell_m,
                        const Terrain& terrain) {
  const double apart_m = std::max(wind_cell_m / 2, box.cell_m);
  Vec3i spans;
  for (int axis = 0; axis < 3; ++axis) {
    spans[axis] = static_cast<int>(
        Clamp<double>(std::ceil(box.cells[axis] * box.cell_m / apart_m), 1, kMostWindSpans));
  }
  return {WindLattice(tick, {box.origin_m, box.FarCorner()}, spans, true, terrain)};
}

Surroundings WindWithin(const Tick& tick, const Bounds& bounds_m, const Terrain& terrain) {
  return {WindLattice(tick, bounds_m, kFewSpans, false, terrain)};
}

Surroundings WaterAround(const Tick& tick, const VolumeBox& box, const Terrain& terrain) {
  const Vec3d span_m = (box.FarCorner() - box.origin_m) / double{kWaterSpans};
  const VolumeBox nodes{{-0.5, -0.5, -0.5}, 1, {kWaterSpans + 1, kWaterSpans + 1, 1}};
  std::vector<Vec3d> points_m;
  nodes.ForEachCell([&](const Vec3i& node, int) {
    points_m.push_back(box.origin_m + Vec3d{node.x * span_m.x, node.y * span_m.y, 0});
  });
  const std::vector<WaterPoint> waters =
      tick.fields.WaterAt(points_m, kStillWater | kOceanWaves, tick.world_time_s);
  // The flow east and north, and the level over the box's floor.
  std::vector<Vec3f> values;
  for (size_t i = 0; i < waters.size(); ++i) {
    const WaterPoint& sample = waters[i];
    const double level_m = sample.kind != WaterKind::kNone
                               ? sample.height_m
                               : terrain.HeightAt(points_m[i].x, points_m[i].y) - 2 * box.cell_m;
    values.push_back(
        Cast<float>(Vec3d{sample.velocity_mps.x, sample.velocity_mps.y, level_m - box.origin_m.z}));
  }
  const auto at = [=](double x_m, double y_m) {
    return nodes.ValueAt(values,
                         {(x_m - box.origin_m.x) / span_m.x, (y_m - box.origin_m.y) / span_m.y, 0});
  };
  return Surroundings{
      [at](const Vec3d& point_m) {
        const Vec3f value = at(point_m.x, point_m.y);
        return Vec3f{value.x, value.y, 0};
      },
      [at, floor_m = box.origin_m.z](double x_m, double y_m) { return floor_m + at(x_m, y_m).z; }};
}

}  // namespace leeward
