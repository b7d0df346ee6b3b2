#include "server/layers/wind/tiles.h"

#include "kernels/codec/flow_codec.h"
#include "server/layers/coded_tile.h"

namespace leeward {
namespace {

class WindTile final : public Coded<Tile, FlowEncoder> {
 public:
  WindTile(double quality, bool quantised_on_device) : Coded(quality) {
    if (quantised_on_device) capture_.quality = coder_.quality();
  }

  WindField::Capture& capture() { return capture_; }

  bool Update(TileVersion now) override {
    return capture_.quality ? coder_.Update(std::exchange(capture_.change, {}), capture_.tile, now)
                            : coder_.Update(capture_.tile, now);
  }

 private:
  WindField::Capture capture_;
};

}  // namespace

WindTiles::WindTiles(WindField& field, const WindSettings& settings, const DetailDriver* detail,
                     double quality)
    : field_(field), detail_(detail), quality_(quality) {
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
  auto tile = std::make_unique<WindTile>(quality_, field_.Quantises(level));
  field_.Prepare(level, place, tile->capture());
  return tile;
}

void WindTiles::Capture(std::span<Tile* const> tiles) {
  std::vector<WindField::Capture*> captures;
  captures.reserve(tiles.size());
  for (Tile* tile : tiles) captures.push_back(&static_cast<WindTile*>(tile)->capture());
  field_.Copy(captures);
}

}  // namespace leeward
