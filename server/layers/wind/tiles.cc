#include "server/layers/wind/tiles.h"

#include "kernels/codec/flow_codec.h"
#include "server/layers/tiles/coded_tile.h"

namespace leeward {
namespace {

// With smaller cells, a gameplay ring would not reach its 60 m.
constexpr double kLeastGameplayCellM = 4;
constexpr uint64_t kBlastTicksKept = 256;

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
    capture_.quality ? coder_.Take(std::exchange(capture_.change, {}), capture_.tile)
                     : coder_.Take(capture_.tile);
  }

  const bool may_cut_;
  bool weighed_ = false;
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

void WindTiles::NoteBlasts(const Tick& tick, float signal_mps) {
  const uint64_t since =
      std::max(std::exchange(noted_tick_, tick.number), tick.influences.previous_tick);
  // Only a world that no streamer reads has old ones.
  std::erase_if(blasts_, [&](const NewBlast& old) { return old.tick + kBlastTicksKept < since; });
  std::vector<Vec3d> centres_m;
  for (const auto& [blast, its_tick, owner] : tick.influences.blasts) {
    if (its_tick <= since || blast.shape.half_size != Vec3f{}) continue;
    const auto cell_m = static_cast<float>(field_.finder().CellSizeAt(blast.position_m));
    blasts_.push_back({{blast.position_m, blast.shape.radius, blast.speed_mps, cell_m, signal_mps},
                       tick.number - 1,
                       owner});
    centres_m.push_back(blast.position_m);
  }
  if (centres_m.empty()) return;
  auto blast = blasts_.end() - std::ssize(centres_m);
  for (const WindAtPoint& sample : field_.Sample(centres_m, false, layout().steady_level))
    blast++->blast.wind_mps = sample.flow.velocity;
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
