#include "kernels/wind/detail_volume.h"

#include <algorithm>

#include "kernels/wind/bake.h"
#include "kernels/wind/halo_kernel.h"

namespace leeward {
namespace {

constexpr float kEdgeCells = 3;
constexpr float kSignalOverWind = 4;
// Pressure is c² times density, so a jump in c would kick the air.
constexpr float kSignalRampMps2 = 20;

// The lowest ground under a volume, in its cells above the tiles' origin.
double LowestGround(const DetailWorld& world, const Vec3i& corner) {
  constexpr int kProbes = 5;
  const TileLayout& layout = world.finder.layout();
  double lowest_m = INFINITY;
  for (int row = 0; row < kProbes; ++row) {
    for (int column = 0; column < kProbes; ++column) {
      const Vec3d cells =
          Cast<double>(corner) + Vec3d{1.0 * column, 1.0 * row} * (world.side / 4.0);
      const Vec3d at = layout.origin_m + cells * layout.cell_m;
      lowest_m = std::min(lowest_m, world.site.ground(at.x, at.y));
    }
  }
  return (lowest_m - layout.origin_m.z) / layout.cell_m;
}

WindSite SiteAt(const DetailWorld& world, const Vec3i& corner) {
  const TileLayout& layout = world.finder.layout();
  return {.grid = {layout.origin_m + Cast<double>(corner) * layout.cell_m, layout.cell_m,
                   Vec3i{1, 1, 1} * world.side, 0b111111},
          .ground = world.site.ground,
          .surface = world.site.surface,
          .inflow_roughness_m = world.site.inflow_roughness_m,
          .solids = world.site.solids,
          .aloft = world.site.aloft,
          .is_detail = true,
          .is_lake = world.site.is_lake,
          .cover = world.site.cover};
}

bool IsRim(const CellMap& map, const Vec3i& place) {
  if (!map.grid().OnOpenBoundary(place)) return false;
  for (int face = 0; face < kFaces; ++face) {
    if (map.CellAt(place + FaceStep(face)) != kNoCell) return true;
  }
  return false;
}

}  // namespace

float DetailImage::WeightAt(const Vec3i& place) const {
  const Vec3i at = place - corner_;
  const int last = side() - 1;
  const int depth =
      std::min({at.x, at.y, grounded_ ? last : at.z, last - at.x, last - at.y, last - at.z});
  if (depth <= 0 || map_.CellAt(at) == kNoCell) return 0;
  const float x = std::min(static_cast<float>(depth) / kEdgeCells, 1.0f);
  return x * x * (3 - 2 * x);
}

Vec3i DetailVolume::CornerFor(const DetailWorld& world, const Vec3d& centre_m) {
  const TileLayout& layout = world.finder.layout();
  const Vec3d cells = (centre_m - layout.origin_m) / layout.cell_m;
  Vec3i corner;
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] = static_cast<int>(std::lround(cells[axis])) - world.side / 2;
  }
  // Cells in the ground would be wasted, unless the point is in a cave.
  const double lowest = LowestGround(world, corner);
  if (cells.z > lowest - 1) corner.z = std::max(corner.z, static_cast<int>(std::floor(lowest)) - 1);
  return corner;
}

DetailVolume::DetailVolume(const DetailWorld& world, const Vec3d& centre_m,
                           const DetailForcing& forcing, DetailVolume* before)
    : DetailVolume(world, CornerFor(world, centre_m), forcing) {
  if (before != nullptr) signal_mps_ = before->signal_mps_;
  const DetailImage* const old = before != nullptr ? &before->Image() : nullptr;
  const CellMap& map = solver_->map();
  std::vector<CellIndex> rim;
  BlendPlan all = world.finder.NewPlan();
  for (CellIndex cell = 0; cell < map.stored_cells(); ++cell) {
    const Vec3i at = map.PlaceOf(cell);
    const Cube cube = world.finder.CubeAt(0, corner() + at);
    if (map.IsAir(cell) && (old == nullptr || old->WeightAt(corner() + at) == 0)) {
      world.finder.AddSample(cube, all);
    } else {
      all.Add({});
    }
    if (!IsRim(map, at)) continue;
    world.finder.AddSample(cube, rim_plan_);
    rim.push_back(cell);
  }
  rim_.Set(rim_plan_);
  rim.resize(WholeGroups(std::ssize(rim)), kNoCell);
  rim_slots_.Assign(solver_->run_map().KeptSlotsOf(rim));
  rim_flows_.Resize(rim_slots_.size() * kFlowChannels);

  const std::vector<Flowf> flows = BlendReader(world.device).ReadFlows(all, forcing.fetch(all));
  solver_->Fill(forcing.ambient, [&](CellIndex cell) {
    const Vec3i place = corner() + map.PlaceOf(cell);
    if (old != nullptr && old->WeightAt(place) > 0) return old->FlowAt(place);
    Flowf flow = flows[cell];
    flow.density = 1;
    return flow;
  });
}

DetailVolume::DetailVolume(const DetailWorld& world, const Vec3i& corner,
                           const DetailForcing& forcing)
    : world_(world),
      solver_(std::make_unique<WindSolver>(world.device, BakeGraph(SiteAt(world, corner)),
                                           forcing.ambient, world.params)),
      bounds_(solver_->map().grid().bounds()),
      rim_plan_(world.finder.NewPlan()),
      rim_(world.device),
      image_(corner, solver_->map(), LowestGround(world, corner) >= corner.z + 1) {
  const double height_m = bounds_.high.z - world.site.ground(bounds_.low.x, bounds_.low.y);
  profile_ = world.site.InflowAt(static_cast<float>(std::max(height_m, 1.0))).speed();
  signal_mps_ = SignalFor(forcing);
}

float DetailVolume::SignalFor(const DetailForcing& forcing) const {
  const float own_mps = kSignalOverWind * profile_ * Length(forcing.ambient.mean_mps());
  return std::max(std::min(own_mps, forcing.ambient.signal_mps), forcing.least_signal_mps);
}

const DetailImage& DetailVolume::Image() {
  if (!std::exchange(image_is_current_, true)) {
    image_.state().resize(solver_->map().stored_cells() * kFlowChannels);
    solver_->ReadBricks(0, image_.state());
  }
  return image_;
}

int DetailVolume::Advance(double seconds, const DetailForcing& forcing,
                          std::vector<Emitter> emitters) {
  image_is_current_ = false;
  BlendPlan plan = forcing.renumbers ? rim_plan_ : BlendPlan();
  const std::vector<BlendSource> levels = forcing.fetch(plan);
  if (forcing.renumbers) rim_.Set(plan);
  // The world's density answers to another signal speed, so the rim's stays at 1.
  rim_.Run(world_.device, "wind.ghosts", levels, rim_flows_.view(), 0);
  world_.device.ForEach(
      "wind.ghosts", rim_slots_.size(),
      UnpackCells{rim_slots_.const_view(), kAllPlanes, rim_flows_.const_view(), solver_->cells()});
  if (doors_.Update(world_.site, emitters, seconds)) solver_->ShutFaces(doors_.faces(0));
  for (Emitter& emitter : emitters)
    emitter.position_m -= Cast<double>(emitter.velocity_mps) * seconds;

  Ambient ambient = forcing.ambient;
  int steps = 0;
  for (double left_s = seconds; left_s > 1e-6; ++steps) {
    ambient.signal_mps = signal_mps_;
    solver_->Inject({ambient, emitters});
    if (!sound()) break;
    const double pairs = std::ceil(left_s / (2 * solver_->StableStep(ambient)));
    solver_->StartStep({ambient}, static_cast<float>(left_s / (2 * pairs)));
    const double dt_s = solver_->step_s();
    solver_->FinishStep();
    left_s -= dt_s;
    const float most_mps = kSignalRampMps2 * static_cast<float>(dt_s);
    signal_mps_ += Clamp(SignalFor(forcing) - signal_mps_, -most_mps, most_mps);
    std::erase_if(emitters, [](const Emitter& one) { return one.kind == EmitterKind::kBlast; });
    for (Emitter& emitter : emitters)
      emitter.position_m += Cast<double>(emitter.velocity_mps) * dt_s;
  }
  return steps;
}

}  // namespace leeward
