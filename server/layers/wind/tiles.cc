#include "server/layers/wind/tiles.h"

#include "kernels/codec/flow_codec.h"
#include "kernels/wind/emitter_kernel.h"
#include "server/layers/tiles/coded_tile.h"

namespace leeward {
namespace {

// With smaller cells, a gameplay ring would not reach its 60 m.
constexpr double kLeastGameplayCellM = 4;
constexpr uint64_t kBlastTicksKept = 256;

// From a blast's centre.
constexpr Vec3d kProbeWays[] = {{0, 0, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}};

// The solver only raises the outward speed to a blast's, and pushes thin air less. So one that
// follows another is weaker.
void Meet(std::span<const WindAtPoint> probes, BlastCause& blast) {
  blast.wind_mps = probes[0].flow.velocity;
  float gains_mps = 0;
  int open = 0;
  for (size_t index = 1; index < probes.size(); ++index) {
    if (probes[index].solid) continue;
    const Flowf& flow = probes[index].flow;
    const float outward_mps = Dot(flow.velocity - blast.wind_mps, Cast<float>(kProbeWays[index]));
    gains_mps +=
        Clamp(blast.speed_mps - outward_mps, 0.0f, blast.speed_mps) * ApplyEmitters::Footing(flow);
    ++open;
  }
  if (open > 0) blast.speed_mps = gains_mps / static_cast<float>(open);
}

class WindTile final : public Coded<Tile, FlowEncoder> {
 public:
  WindTile(double quality, bool may_cut) : Coded(quality), may_cut_(may_cut) {}

  void QuantiseOnDevice() { capture_.quality = coder_.quality(); }
  // It stays on the card if that has room.
  void TakeRoom(MemoryQuota& memory) {
    room_ = memory.TakeIfAmple(capture_.BytesToStay());
    capture_.stays = room_.has_value();
  }
  WindField::Capture& capture() { return capture_; }
  void NoteRefit() { refitted_ = true; }

  std::optional<Demand> Weigh() override {
    if (!may_cut_) return std::nullopt;
    Take();
    weighed_ = true;
    return coder_.demand();
  }
  bool Update(TileVersion now) override {
    if (!std::exchange(weighed_, false)) Take();
    return coder_.Publish(now, TakeCut());
  }

 private:
  void Take() {
    if (std::exchange(refitted_, false)) coder_.Refit(capture_.tile);
    capture_.quality ? coder_.Take(std::exchange(capture_.change, {}), capture_.tile)
                     : coder_.Take(capture_.tile);
  }

  const bool may_cut_;
  bool weighed_ = false, refitted_ = false;
  WindField::Capture capture_;
  std::optional<MemoryLease> room_;
};

}  // namespace

WindTiles::WindTiles(WindField& field, const WindSettings& settings, const DetailDriver* detail,
                     double quality, std::shared_ptr<MemoryQuota> gpu_memory)
    : field_(field), detail_(detail), quality_(quality), gpu_memory_(std::move(gpu_memory)) {
  if (!settings.graph) return;
  for (const ListedGraph::Link& link : settings.graph->links) {
    const int from = link.from / kTileCells, to = link.to / kTileCells;
    if (from == to) continue;
    beside_[from].insert(to);
    beside_[to].insert(from);
  }
}

std::vector<Vec3i> WindTiles::TilesBeside(const Vec3i& place) const {
  std::vector<Vec3i> places;
  if (const auto found = beside_.find(place.x); found != beside_.end()) {
    for (const int x : found->second) places.push_back({x, 0, 0});
  }
  return places;
}

std::unique_ptr<Tile> WindTiles::MakeTile(int level, const Vec3i& place) const {
  // A graph's cells are not neighbours in their tile, so what one held back would show in others.
  auto tile = std::make_unique<WindTile>(quality_, layout().graph_cells == 0);
  field_.Prepare(level, place, tile->capture());
  if (gpu_memory_) tile->TakeRoom(*gpu_memory_);
  if (tile->capture().stays && field_.Quantises(level)) tile->QuantiseOnDevice();
  return tile;
}

void WindTiles::Refit(Tile& tile, int level, const Vec3i& place) const {
  auto& own = static_cast<WindTile&>(tile);
  field_.Prepare(level, place, own.capture());
  own.NoteRefit();
}

void WindTiles::NoteBlasts(const Tick& tick, float signal_mps) {
  const uint64_t since =
      std::max(std::exchange(noted_tick_, tick.number), tick.influences.previous_tick);
  // Only a world that no streamer reads has old ones.
  std::erase_if(blasts_, [&](const NewBlast& old) { return old.tick + kBlastTicksKept < since; });
  std::vector<Vec3d> points_m;
  const size_t first = blasts_.size();
  for (const auto& [blast, its_tick, owner] : tick.influences.blasts) {
    BlastCause cause{
        .position_m = blast.position_m, .speed_mps = blast.speed_mps, .signal_mps = signal_mps};
    if (its_tick <= since || !cause.SetShape(blast.shape, blast.direction)) continue;
    cause.cell_m = static_cast<float>(field_.finder().CellSizeAt(blast.position_m));
    blasts_.push_back({cause, tick.number - 1, owner});
    for (const Vec3d& way : kProbeWays)
      points_m.push_back(blast.position_m + way * (0.7 * cause.radius_m));
  }
  if (points_m.empty()) return;
  const std::vector<WindAtPoint> samples = field_.Sample(points_m, false, layout().steady_level);
  for (size_t index = first; index < blasts_.size(); ++index)
    Meet(std::span(samples).subspan((index - first) * std::size(kProbeWays), std::size(kProbeWays)),
         blasts_[index].blast);
}

void WindTiles::DescribeHeights(v1::WindInfo& info) const {
  constexpr int kColumns = 3;
  const TileLayout& tiles = layout();
  const double step_m = tiles.CellSize(tiles.ground_level), top_m = tiles.cells.z * tiles.cell_m;
  for (v1::WindInfo::Level& level : *info.mutable_levels()) {
    if (level.cell_m() <= step_m) continue;
    std::array<double, size_t{kColumns} * kColumns> heights_m{};
    for (int column = 0; column < kColumns * kColumns; ++column) {
      const int row = column / kColumns;
      const double x_m =
          tiles.origin_m.x + (column % kColumns + 0.5) / kColumns * tiles.cells.x * tiles.cell_m;
      const double y_m = tiles.origin_m.y + (row + 0.5) / kColumns * tiles.cells.y * tiles.cell_m;
      const double floor_m = FloorAt(x_m, y_m);
      double& height_m = heights_m[column];
      while (height_m < top_m && field_.finder().CellSizeAt(
                                     {x_m, y_m, floor_m + height_m + step_m / 2}) < level.cell_m())
        height_m += step_m;
    }
    std::ranges::sort(heights_m);
    level.set_from_height_m(heights_m[heights_m.size() / 2]);
  }
}

void WindTiles::DescribeRegions(v1::WindInfo& info) const {
  for (int level = layout().steady_level; level < layout().ground_level; ++level) {
    if (layout().CellSize(level) < kLeastGameplayCellM) continue;
    const std::vector<uint64_t> keys = field_.finder().RegionTiles(level);
    if (keys.empty()) continue;
    v1::WindInfo::RegionLevel& listed = *info.add_gameplay_regions();
    listed.set_level(level);
    uint64_t last = 0;
    for (const uint64_t key : keys) {
      listed.add_place_steps((key >> 8) - last);
      last = key >> 8;
    }
  }
}

void WindTiles::Capture(std::span<Tile* const> tiles) {
  std::vector<WindField::Capture*> captures;
  captures.reserve(tiles.size());
  for (Tile* tile : tiles) captures.push_back(&static_cast<WindTile*>(tile)->capture());
  field_.Copy(captures);
}

}  // namespace leeward
