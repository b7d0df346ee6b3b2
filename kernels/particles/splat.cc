#include "kernels/particles/splat.h"

#include "kernels/particles/access.h"

namespace leeward::particles {
namespace {

// A film one particle deep fills 0.4 to 0.5 of a cell. Where nothing nearby is fuller, the fill is
// divided by as little as this, so that it has a surface.
constexpr float kThinFill = 0.6f;
// A particle with less fill around it is spray, or a loose grain. A block's corner is not one.
constexpr float kSprayFill = 0.35f, kGrainFill = 0.2f;
// A window has at least the first margin, and a new one gets the second, in its own cells.
constexpr double kLeastMargin = 1.5, kNewMargin = 4;
// It is refitted once it is this many times as large as it need be.
constexpr double kRoomiest = 4;

void ShowFilms(VolumeFields& fields) {
  const VolumeBox& box = fields.box;
  const std::vector<float> fill = fields.amount;
  box.ForEachCell([&](const Vec3i& cell, int index) {
    if (fill[index] == 0) return;
    float fullest = Max(fill[index], kThinFill);
    for (int side = 0; side < 6; ++side) {
      Vec3i next = cell;
      next[side / 2] += side % 2 * 2 - 1;
      fullest = Max(fullest, fill[box.IndexOf(box.Nearest(next))]);
    }
    fields.amount[index] /= Min(fullest, 1.0f);
  });
}

VolumeBox BoxAround(const VolumeBox& whole, const Bounds& bounds_m, int level, double margin) {
  VolumeBox box = whole.Coarser(level);
  for (int axis = 0; axis < 3; ++axis) {
    const auto cells_to = [&](double at_m, double beyond) {
      return (at_m - whole.origin_m[axis]) / box.cell_m + beyond;
    };
    const double last = box.cells[axis];
    const double low = Clamp(std::floor(cells_to(bounds_m.low[axis], -margin)), 0.0, last - 1);
    const double high = Clamp(std::ceil(cells_to(bounds_m.high[axis], margin)), low + 1, last);
    box.origin_m[axis] += low * box.cell_m;
    box.cells[axis] = static_cast<int>(high - low);
  }
  return box;
}

double VolumeM3(const VolumeBox& box) {
  return static_cast<double>(box.count()) * std::pow(box.cell_m, 3);
}

}  // namespace

std::vector<Drop> DropsOf(const CellFrame& frame, std::span<const float> planes, size_t count) {
  std::vector<Drop> drops(count);
  for (size_t i = 0; i < count; ++i) {
    const auto vector = [&](size_t plane) {
      return Vec3f{planes[plane * count + i], planes[(plane + 1) * count + i],
                   planes[(plane + 2) * count + i]};
    };
    drops[i] = {frame.ToWorld(vector(kPosition)), vector(kVelocity) * frame.cell_m()};
  }
  return drops;
}

void Paint(std::span<const Drop> particles, double particle_m3, std::span<const float> swellings,
           VolumeFields& fields) {
  const VolumeBox& box = fields.box;
  const auto usual = static_cast<float>(particle_m3 / std::pow(box.cell_m, 3));
  fields.amount.assign(box.count(), 0);
  fields.velocity_mps.assign(box.count(), {});
  for (const Drop& particle : particles) {
    const float share = swellings.empty() ? usual : usual * swellings[&particle - particles.data()];
    box.Blend(particle.position_m, [&](int index, float weight) {
      fields.amount[index] += weight * share;
      fields.velocity_mps[index] += particle.velocity_mps * (weight * share);
    });
  }
  for (int64_t index = 0; index < box.count(); ++index)
    fields.velocity_mps[index] = fields.velocity_mps[index] / Max(fields.amount[index], 1e-12f);
  ShowFilms(fields);
  const float least = fields.kind == VolumeKind::kMatter ? kGrainFill : kSprayFill;
  std::vector<const Drop*> spray;
  for (const Drop& particle : particles) {
    if (box.ValueAt(fields.amount, particle.position_m) < least) spray.push_back(&particle);
  }
  fields.spray.resize(std::min<size_t>(spray.size(), kMostSpray));
  for (size_t i = 0; i < fields.spray.size(); ++i)
    fields.spray[i] = *spray[i * spray.size() / fields.spray.size()];
}

VolumeBox FitWindow(const CellFrame& frame, const VolumeBox& window, const Bounds& bounds_m) {
  const VolumeBox& whole = frame.params().box;
  VolumeBox fitted = BoxAround(whole, bounds_m, 0, kNewMargin);
  for (int level = 1; fitted.count() > kMostWindowCells; ++level)
    fitted = BoxAround(whole, bounds_m, level, kNewMargin);
  if (window.count() == 0 || VolumeM3(window) > kRoomiest * VolumeM3(fitted)) return fitted;
  const VolumeBox least =
      BoxAround(whole, bounds_m, std::ilogb(1.5 * window.cell_m / whole.cell_m), kLeastMargin);
  const bool holds = window.Holds(least.CentreOf({})) &&
                     window.Holds(least.CentreOf(least.cells - Vec3i{1, 1, 1}));
  return holds ? window : fitted;
}

}  // namespace leeward::particles
