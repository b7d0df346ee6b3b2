#include "server/layers/wind/ground.h"

#include "kernels/wind/part_bake.h"
#include "server/layers/common/home.h"
#include "server/layers/wind/resample.h"

namespace leeward {
namespace {

// The open boundary, and a cell under it.
constexpr double kCeilingCells = 2;
// Of the graph on the host, and the geometry of its runs.
constexpr int64_t kBytesAStoredCell = 40;
constexpr char kRemedy[] = "raise it, or use larger cells";

}  // namespace

WindEditor::WindEditor(v1::Wind description, const LayerContext& context)
    : description_(std::move(description)),
      context_{.terrain = context.terrain,
               .device = context.device,
               .cache_folder = context.cache_folder,
               .memory = context.memory,
               .team = context.team},
      rebaked_(context.terrain) {}

absl::Status WindEditor::Check(const WindSettings& settings, const GroundChange& change) {
  const Grid& grid = settings.site.grid;
  const double most_m = grid.bounds().high.z - kCeilingCells * grid.cell_m;
  const auto top_of = [&](const Terrain& terrain, const Bounds& box) {
    double top_m = terrain.max_m;
    for (const PlacedSolid* solid : terrain.solids.Overlapping(box))
      top_m = std::max(top_m, solid->bounds().high.z);
    return top_m;
  };
  for (const Bounds& box : change.boxes) {
    if (const double top_m = top_of(*change.after, box);
        top_m > std::max(most_m, top_of(*change.before, box))) {
      return absl::OutOfRangeError(
          absl::StrFormat("the edit reaches z of %.6g, and the wind's cells allow %.6g; lower it, "
                          "or raise wind.ceiling_m",
                          top_m, most_m));
    }
  }
  return absl::OkStatus();
}

absl::Status WindEditor::BeginRebaking(const WindSettings& settings, const DeviceNest& nest) {
  int64_t cells = 0;
  for (const DeviceGraph& level : nest.levels) cells += level.map.stored_cells();
  LW_ASSIGN_OR_RETURN(
      memory_, TakeMemory(context_, "editing the wind", {kBytesAStoredCell * cells}, kRemedy));
  LW_ASSIGN_OR_RETURN(GraphPart first, BakeOrLoadGraph(settings, context_));
  rebaker_.emplace(settings.site, std::move(first.graph));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<WindGround>> WindEditor::Bake(const GroundChange& change,
                                                             const WindSettings& settings,
                                                             const DeviceNest& nest,
                                                             const CellFinder& finder) {
  WindSettings after = OnGround(settings, description_, change.after);
  Ranks* const ranks = context_.team.ranks;
  // Ranks cannot turn back, so theirs is counted only once it is made.
  const Footprint need =
      ranks != nullptr
          ? Footprint{}
          : Footprint::On(context_.device->is_gpu(), nest.levels.front().device.allocated_bytes(),
                          nest.host_bytes());
  LW_ASSIGN_OR_RETURN(MemoryLease memory, TakeMemory(context_, "the edit's wind", need, kRemedy));
  std::optional<GraphPart> part;
  if (ranks != nullptr) {
    part = BakePart(
        after.site, *ranks, after.second_order, [](double) { return true; },
        &nest.parts.front()->cuts);
  } else if (!rebaker_) {
    LW_RETURN_IF_ERROR(BeginRebaking(settings, nest));
  }
  if (rebaker_) {
    const std::shared_ptr<const Terrain> had = std::exchange(rebaked_, change.after);
    rebaker_->Follow(after.site,
                     had == change.before ? change.boxes : GroundChange(had, change.after).boxes);
  }
  const auto geometry =
      std::make_shared<WindGeometry>(context_.device->OpenSibling(), [&](Device& device) {
        return part ? DeviceNest(device, part->graph, part->levels)
                    : rebaker_.value().MakeNest(device, nest);
      });
  auto maps = std::make_unique<SteadyMaps>(*geometry->device, finder.maps(), geometry->graph);
  geometry->device->Wait();
  LW_RETURN_IF_ERROR(geometry->device->status());
  geometry->memory = std::move(memory);
  geometry->memory.Resize(geometry->footprint());
  CellFinder next(finder, maps->maps(), after.site.airspace(), change.boxes);
  Graft graft(
      nest, geometry->graph, part ? part->graph : rebaker_.value().graph(), finder, change.boxes,
      [&](int level, uint64_t key) { return !rebaker_ || rebaker_->changed(level).contains(key); });
  return std::make_unique<WindGround>(std::move(after), geometry, std::move(maps), std::move(next),
                                      std::move(graft), DescribeCells(geometry->graph));
}

int64_t WindEditor::Settle() {
  if (!rebaker_) return 0;
  rebaker_->Settle();
  memory_.Resize({rebaker_->bytes()});
  return rebaker_->bytes();
}

}  // namespace leeward
