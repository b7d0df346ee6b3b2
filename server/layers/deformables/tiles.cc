#include "server/layers/deformables/tiles.h"

#include "kernels/status.h"

namespace leeward {
namespace {

constexpr int kMostNear = 64;

// Null if it is gone.
Deformable* Find(const Deformables& list, uint32_t id) {
  const auto found = std::ranges::find(list, id, &Deformable::id);
  return found != list.end() ? found->get() : nullptr;
}

struct Skin {
  deform::VertexCodec codec;
  std::string head;  // A serialised DeformableTile, with the info and the topology.
};

struct Shown {
  // Null unless it has this skin.
  static const std::vector<Vec3i>* StepsOf(const Shown* shown, const Skin* skin) {
    return shown != nullptr && shown->skin.get() == skin ? &shown->steps : nullptr;
  }

  std::string Encode(const Shown* before) const {
    const std::vector<Vec3i>* earlier = StepsOf(before, skin.get());
    v1::DeformableTile tile;
    tile.set_vertices(skin->codec.Encode(earlier, steps));
    return deform::kTileHeader + (earlier != nullptr ? "" : skin->head) + tile.SerializeAsString();
  }
  absl::Status Apply(std::string_view payload) {
    LW_ASSIGN_OR_RETURN(auto tile, OpenPayload<v1::DeformableTile>(payload, deform::kTileHeader));
    const std::string vertices = std::move(*tile.mutable_vertices());
    tile.clear_vertices();
    const bool new_skin = tile.has_info() || skin == nullptr;
    if (new_skin) {
      LW_ASSIGN_OR_RETURN(deform::Topology topology, deform::DecodeTopology(tile.topology()));
      skin = std::make_shared<const Skin>(
          Skin{deform::VertexCodec(std::move(topology)), tile.SerializeAsString()});
    }
    LW_ASSIGN_OR_RETURN(steps, skin->codec.Decode(new_skin ? nullptr : &steps, vertices));
    return absl::OkStatus();
  }

  std::shared_ptr<const Skin> skin;
  std::vector<Vec3i> steps;

  friend bool operator==(const Shown&, const Shown&) = default;
};

class VertexTile final : public Coded<CapturedTile, HistoryCoder<Shown>> {
 public:
  VertexTile(const Deformables& list, uint32_t id) : list_(list), id_(id) {}

  void Capture() override {
    Deformable* const deformable = Find(list_, id_);
    places_m_ = deformable != nullptr ? deformable->ShownPlaces() : std::vector<Vec3d>();
    if (deformable == nullptr || deformable->Topology() == topology_) return;
    topology_ = deformable->Topology();
    info_ = deformable->Info();
    skin_ = nullptr;
  }

  bool Update(TileVersion now) override {
    if (places_m_.empty()) return false;
    if (skin_ == nullptr) {
      v1::DeformableTile head;
      *head.mutable_info() = info_;
      head.set_topology(EncodeTopology(*topology_));
      skin_ = std::make_shared<const Skin>(
          Skin{deform::VertexCodec(*topology_), head.SerializeAsString()});
    }
    const std::vector<Vec3i>* before = Shown::StepsOf(coder_.newest(), skin_.get());
    return coder_.Update({skin_, skin_->codec.Quantise(places_m_, before)}, now);
  }

 private:
  const Deformables& list_;
  const uint32_t id_;
  v1::DeformableInfo info_;
  std::shared_ptr<const deform::Topology> topology_;
  std::shared_ptr<const Skin> skin_;
  std::vector<Vec3d> places_m_;
};

}  // namespace

DeformableTiles::DeformableTiles(const Deformables& list, std::shared_ptr<const Terrain> terrain)
    : GroupTiles(std::move(terrain), deform::kLoadLevel, kMostNear), list_(list) {}

void DeformableTiles::Relist() {
  std::vector<TileGroup> groups;
  for (const std::unique_ptr<Deformable>& each : list_) {
    const Bounds bounds = each->body().model.bounds();
    groups.push_back({.id = static_cast<int>(each->id()),
                      .low_m = bounds.low,
                      .high_m = bounds.high,
                      .reach_m = each->reach_m()});
  }
  SetGroups(std::move(groups));
}

std::unique_ptr<Tile> DeformableTiles::MakeTile(int level, const Vec3i& place) const {
  if (level < deform::kLoadLevel) return std::make_unique<VertexTile>(list_, place.x);
  return std::make_unique<StateTile>([this, id = place.x] {
    const Deformable* const deformable = Find(list_, id);
    if (deformable == nullptr) return std::string();
    v1::DeformableTile tile;
    tile.mutable_info()->set_name(deformable->name());
    tile.mutable_loads()->Add(deformable->loads().begin(), deformable->loads().end());
    return deform::kTileHeader + tile.SerializeAsString();
  });
}

std::unique_ptr<Mirror> MakeVertexMirror() {
  return std::make_unique<MirrorOf<HistoryCoder<Shown>>>();
}

}  // namespace leeward
