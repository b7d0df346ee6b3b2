#include "kernels/volume/quantised.h"

#include <algorithm>

#include "kernels/math/blend.h"

namespace leeward {
namespace {

// Dry cells take their neighbours' flow, this many deep, since a sharp edge would cost bytes.
constexpr int kSpreadCells = 6;
constexpr float kSteepest = 10;
// A trough may lie this far under the level of the water around the volume.
constexpr double kDrownedCells = 4;

Vec3i Shifted(const Vec3i& cell, int level) {
  return {cell.x >> level, cell.y >> level, cell.z >> level};
}

Vec3i StepOf(int side) {
  Vec3i step;
  step[side / 2] = side % 2 * 2 - 1;
  return step;
}

std::vector<float> Averaged(const VolumeBox& box, const std::vector<float>& values, int level) {
  if (level == 0 || values.empty()) return values;
  const VolumeBox coarse = box.Coarser(level);
  std::vector<float> sums(coarse.count()), counts(coarse.count());
  box.ForEachCell([&](const Vec3i& cell, int index) {
    const int into = coarse.IndexOf(Shifted(cell, level));
    sums[into] += values[index];
    ++counts[into];
  });
  for (size_t i = 0; i < sums.size(); ++i) sums[i] /= counts[i];
  return sums;
}

struct Moments {
  float weight = 0;
  Vec3f sum;
  Symmetric3<float> squares;
};

void Spread(const VolumeBox& box, std::vector<float> known, std::vector<Flowf>& flows) {
  for (int round = 0; round < kSpreadCells; ++round) {
    const std::vector<float> before = known;
    box.ForEachCell([&](const Vec3i& cell, int index) {
      if (before[index] > 0) return;
      for (int side = 0; side < 6; ++side) {
        const int other = box.IndexOf(box.Nearest(cell + StepOf(side)));
        if (before[other] == 0) continue;
        flows[index].velocity += (flows[other].velocity - flows[index].velocity) / ++known[index];
      }
    });
  }
}

Vec3f TwistAt(const VolumeBox& box, const std::vector<Flowf>& flows, const Vec3i& cell) {
  Vec3f curl;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3i step = StepOf(2 * axis + 1), high = box.Nearest(cell + step),
                low = box.Nearest(cell - step);
    const auto span_m = static_cast<float>(std::max(high[axis] - low[axis], 1) * box.cell_m);
    curl += Cross(Cast<float>(step),
                  flows[box.IndexOf(high)].velocity - flows[box.IndexOf(low)].velocity) /
            span_m;
  }
  // Fluid turns at half its curl, and a quaternion holds half of the angle.
  return Normalized(curl) *
         std::sin(Min(Length(curl) * kTwistSeconds / 4, std::asin(kLongestTwist)));
}

std::vector<Flowf> FlowsOf(const VolumeFields& fields, int level) {
  const VolumeBox box = fields.box.Coarser(level);
  std::vector<Moments> moments(box.count());
  fields.box.ForEachCell([&](const Vec3i& cell, int index) {
    const float weight =
        fields.kind == VolumeKind::kGas ? 1 : Min(fields.amount[index], 1.0f) - 0.25f;
    if (weight <= 0) return;
    Moments& into = moments[box.IndexOf(Shifted(cell, level))];
    const Vec3f& velocity = fields.velocity_mps[index];
    into.weight += weight;
    into.sum += velocity * weight;
    into.squares.AddOuter(velocity * weight, velocity);
  });
  std::vector<Flowf> flows(box.count(), {.density = 1});
  std::vector<float> known(box.count());
  for (size_t i = 0; i < flows.size(); ++i) {
    auto& [weight, sum, squares] = moments[i];
    if (weight == 0) continue;
    known[i] = 1;
    flows[i].velocity = sum / weight;
    squares.AddOuter(-sum, flows[i].velocity);
    flows[i].intensity = ShFromForms(squares) * (1 / weight);
    if (flows[i].intensity.c[0] <= 0) flows[i].intensity = {};
  }
  if (fields.kind != VolumeKind::kGas) Spread(box, known, flows);
  box.ForEachCell([&](const Vec3i& cell, int index) {
    if (known[index] > 0) flows[index].twist = TwistAt(box, flows, cell);
  });
  return flows;
}

void AddScaled(Flowf& sum, const Flowf& flow, float weight) {
  sum.velocity += flow.velocity * weight;
  sum.twist += flow.twist * weight;
  sum.intensity.AddScaled(flow.intensity, weight);
  sum.density += flow.density * weight;
}

}  // namespace

QuantisedVolume Quantise(const VolumeFields& fields, int level) {
  return {fields.kind,
          fields.box.Coarser(level),
          FlowLevelOf(fields.box),
          Averaged(fields.box, fields.amount, level),
          Averaged(fields.box, fields.heat_k, level),
          FlowsOf(fields, level + FlowLevelOf(fields.box)),
          fields.spray};
}

Flowf QuantisedVolume::FlowAt(const Vec3d& point_m) const {
  Flowf flow;
  flow_box().Blend(point_m,
                   [&](int index, float weight) { AddScaled(flow, flows[index], weight); });
  flow.density = kAirK / (kAirK + HeatAt(point_m));
  return flow;
}

float VolumeMoment::AmountAt(const Vec3d& point_m) const {
  float amount = 0;
  after->box.Blend(point_m, [&](int index, float weight) { amount += weight * Amount(index); });
  return amount;
}

Flowf VolumeMoment::FlowAt(const Vec3d& point_m) const {
  Flowf flow;
  AddScaled(flow, after->FlowAt(point_m), share);
  if (share < 1) AddScaled(flow, before->FlowAt(point_m), 1 - share);
  return flow;
}

bool VolumeMoment::AddTo(double x_m, double y_m, WaterPoint& water) const {
  const VolumeBox& box = after->box;
  if (after->kind != VolumeKind::kLiquid || !box.Holds(Vec3d{x_m, y_m, box.origin_m.z}))
    return false;
  double top = 0, depth = 0, bottom = 0;  // In cells.
  float below = 0;
  for (int z = 0; z <= box.cells.z; ++z) {
    const float fill = z < box.cells.z ? AmountAt({x_m, y_m, box.CentreOf({0, 0, z}).z}) : 0;
    if ((fill > kSurfaceFill) != (below > kSurfaceFill)) {
      const double at =
          z % box.cells.z == 0 ? z : z - 0.5 + (kSurfaceFill - below) / (fill - below);
      if (fill > kSurfaceFill) bottom = at;
      if (at - bottom > depth) top = at, depth = at - bottom;
    }
    below = fill;
  }
  const Vec3d surface_m{x_m, y_m, box.origin_m.z + top * box.cell_m};
  if (depth == 0 ||
      (water.kind != WaterKind::kNone && surface_m.z + kDrownedCells * box.cell_m < water.height_m))
    return false;
  Vec3f rise;
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d step_m = Cast<double>(StepOf(2 * axis + 1)) * box.cell_m;
    rise[axis] = AmountAt(surface_m + step_m) - AmountAt(surface_m - step_m);
  }
  const float fall = Max(-rise.z, Max(Length(rise) / kSteepest, 1e-3f));
  // Where it stands in other water, that knows the bed better.
  const double bed_m = water.height_m - water.depth_m;
  if (water.kind != WaterKind::kNone && surface_m.z - depth * box.cell_m < water.height_m &&
      bed_m < surface_m.z)
    depth = (surface_m.z - bed_m) / box.cell_m;
  water = {WaterKind::kLiquid, surface_m.z,   static_cast<float>(depth * box.cell_m),
           rise.x / fall,      rise.y / fall, FlowAt(surface_m).velocity};
  return true;
}

}  // namespace leeward
