#include "server/layers/wind/tiles.h"

#include "kernels/codec/flow_codec.h"
#include "server/layers/tiles/coded_tile.h"

namespace leeward {
namespace {

class WindTile final : public Coded<Tile, FlowEncoder> {
 public:
  explicit WindTile(double quality) : Coded(quality) {}

  void QuantiseOnDevice() { capture_.quality = coder_.quality(); }
  // It stays on the card if that has room.
  void TakeRoom(MemoryQuota& memory) {
    room_ = memory.TakeIfAmple(capture_.BytesToStay());
    capture_.stays = room_.has_value();
  }
  WindField::Capture& capture() { return capture_; }

  bool Update(TileVersion now) override {
    return capture_.quality ? coder_.Update(std::exchange(capture_.change, {}), capture_.tile, now)
                            : coder_.Update(capture_.tile, now);
  }

 private:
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
  auto tile = std::make_unique<WindTile>(quality_);
  field_.Prepare(level, place, tile->capture());
  if (gpu_memory_) tile->TakeRoom(*gpu_memory_);
  if (tile->capture().stays && field_.Quantises(level)) tile->QuantiseOnDevice();
  return tile;
}

void WindTiles::Capture(std::span<Tile* const> tiles) {
  std::vector<WindField::Capture*> captures;
  captures.reserve(tiles.size());
  for (Tile* tile : tiles) captures.push_back(&static_cast<WindTile*>(tile)->capture());
  field_.Copy(captures);
}

}  // namespace leeward
