#include "server/relay/mirrored_sources.h"

#include <map>

#include "kernels/status.h"
#include "kernels/wind/blast_wire.h"
#include "server/layers/table.h"
#include "server/stream/feeder.h"
#include "server/stream/vectors.h"

namespace leeward {
namespace {

constexpr size_t kMostAbsent = 1 << 18;
constexpr uint32_t kMostLevels = 16;

absl::Status Mismatch(const std::string& what) {
  return absl::FailedPreconditionError(what + "; run the relay and its server at one version");
}

TileLayout LayoutOf(const v1::TileLayout& tiles, const peer::v1::Feed::Layout& more) {
  return {VectorOf(tiles.origin_m()),
          tiles.cell_m(),
          Cast<int>(Vec3<uint32_t>{tiles.cells_x(), tiles.cells_y(), tiles.cells_z()}),
          static_cast<int>(tiles.levels()),
          static_cast<int>(tiles.ground_level()),
          static_cast<int>(tiles.steady_level()),
          static_cast<int>(tiles.graph_cells()),
          tiles.has_gameplay_level() ? static_cast<int>(tiles.gameplay_level()) : -1,
          more.reach_m(),
          more.grouped(),
          static_cast<int>(more.most_groups())};
}

}  // namespace

// The server sends a tile for as long as its copy exists.
class MirroredSources::Copy final : public Tile {
 public:
  Copy(MirroredSources& owner, uint64_t key) : owner_(owner), key_(key) {
    owner_.copies_[key_] = this;
    owner_.to_watch_.insert(key_);
  }
  ~Copy() override {
    owner_.copies_.erase(key_);
    if (owner_.to_watch_.erase(key_) == 0) owner_.to_drop_.insert(key_);
  }

  absl::Status Take(TileVersion from, TileVersion to, const std::string& payload) {
    // These were on their way to an earlier copy.
    if (to <= version() || (from != 0 && from != version())) return absl::OkStatus();
    if (from == 0) {
      const TileKey key = TileKey::Unpack(key_);
      mirror_ = MakeMirror(owner_.world_.layers(key.layer), key);
      if (!mirror_) return Mismatch("the server has a kind of tile that this relay does not know");
    }
    fresh_ = true;
    last_from_ = from;
    last_payload_ = payload;
    return mirror_->Follow(payload, to);
  }

  bool Update(TileVersion /*now*/) override { return std::exchange(fresh_, false); }
  TileVersion version() const override { return mirror_ ? mirror_->version() : 0; }
  TileVersion After(TileVersion from) const override { return mirror_->After(from); }
  std::string EncodeWhole() const override {
    return last_from_ == 0 ? last_payload_ : mirror_->EncodeWhole();
  }
  std::string EncodeDifference(TileVersion from, TileVersion to) const override {
    return from == last_from_ ? last_payload_ : mirror_->EncodeDifference(from, to);
  }

 private:
  MirroredSources& owner_;
  const uint64_t key_;
  std::unique_ptr<Mirror> mirror_;
  bool fresh_ = false;
  // Most clients want just this again.
  TileVersion last_from_ = 0;
  std::string last_payload_;
};

class MirroredSources::Source final : public TileSource {
 public:
  Source(MirroredSources& owner, const v1::LayerInfo& info, const peer::v1::Feed::Layout& more)
      : owner_(owner),
        layer_(static_cast<int>(info.index())),
        layout_(LayoutOf(info.tiles(), more)),
        has_floor_(FloorLattice::HasFloor(info, layout_)) {
    for (int i = 0; i + 1 < more.beside_size(); i += 2)
      beside_[more.beside(i)].push_back({static_cast<int>(more.beside(i + 1)), 0, 0});
  }

  void Take(const peer::v1::Feed::Lists& lists) {
    std::vector<TileBox> boxes;
    for (const peer::v1::Feed::Box& box : lists.boxes()) {
      const TileKey first = TileKey::Unpack(box.first());
      boxes.push_back({first.level, first.place, TileKey::Unpack(box.last()).place});
    }
    std::vector<TileGroup> groups;
    for (const peer::v1::Feed::Group& group : lists.groups()) {
      groups.push_back({static_cast<int>(group.id()), VectorOf(group.low_m()),
                        VectorOf(group.high_m()), group.cell_m(), group.reach_m(),
                        group.usual_bytes(), static_cast<int>(group.first_level()),
                        static_cast<int>(group.last_level()), group.owner(), group.owner_level()});
    }
    boxes_ = std::make_shared<const std::vector<TileBox>>(std::move(boxes));
    groups_ = std::make_shared<const std::vector<TileGroup>>(std::move(groups));
  }

  void Take(const v1::Blast& blast, uint64_t frame_tick) {
    blasts_.push_back({ReadBlast(blast, layout_.origin_m), frame_tick - blast.age()});
  }

  const TileLayout& layout() const override { return layout_; }
  bool HasTile(int level, const Vec3i& place) const override {
    return level < layout_.levels && !owner_.absent_.contains(TileKey{layer_, level, place}.Pack());
  }
  double FloorAt(double x, double y) const override {
    return has_floor_ ? owner_.floor_.At(x, y).value_or(owner_.world_.terrain().min_m().z()) : 0;
  }
  bool KnowsFloor(double x, double y) const override {
    return !has_floor_ || owner_.floor_.Knows(x, y);
  }
  leeward::DetailBoxes DetailBoxes() const override { return boxes_; }
  TileGroups Groups() const override { return groups_; }
  std::vector<Vec3i> TilesBeside(const Vec3i& place) const override {
    const auto found = beside_.find(place.x);
    return found != beside_.end() ? found->second : std::vector<Vec3i>();
  }
  std::unique_ptr<Tile> MakeTile(int level, const Vec3i& place) const override {
    return std::make_unique<Copy>(owner_, TileKey{layer_, level, place}.Pack());
  }
  std::vector<NewBlast> TakeBlasts() override { return std::exchange(blasts_, {}); }
  void Capture(std::span<Tile* const> /*tiles*/) override {}

 private:
  MirroredSources& owner_;
  const int layer_;
  const TileLayout layout_;
  const bool has_floor_;
  std::map<uint32_t, std::vector<Vec3i>> beside_;
  leeward::DetailBoxes boxes_;
  TileGroups groups_;
  std::vector<NewBlast> blasts_;
};

MirroredSources::MirroredSources(const v1::WorldInfo& world) : world_(world), floor_(world) {}
MirroredSources::~MirroredSources() = default;

absl::StatusOr<std::unique_ptr<MirroredSources>> MirroredSources::Create(
    const v1::WorldInfo& world, const peer::v1::Feed::Greeting& greeting) {
  if (greeting.version() != kFeedVersion) {
    return Mismatch(absl::StrFormat("the server's feed has version %d, and this relay reads %d",
                                    greeting.version(), kFeedVersion));
  }
  bool sane = world.tick_s() > 0 && world.ticks_per_frame() > 0 && world.layers_size() > 0 &&
              greeting.layouts_size() == world.layers_size();
  std::unique_ptr<MirroredSources> made(new MirroredSources(world));
  for (const v1::LayerInfo& layer : world.layers()) {
    const int index = static_cast<int>(made->layers_.size());
    sane =
        sane && layer.index() == made->layers_.size() && layer.tiles().levels() - 1 < kMostLevels;
    if (sane)
      made->layers_.push_back(std::make_unique<Source>(*made, layer, greeting.layouts(index)));
  }
  if (!sane) return Mismatch("the server's world makes no sense");
  return made;
}

std::vector<TileSource*> MirroredSources::sources() const {
  std::vector<TileSource*> sources(layers_.size());
  std::ranges::transform(layers_, sources.begin(), [](const auto& layer) { return layer.get(); });
  return sources;
}

absl::Status MirroredSources::Take(const v1::Frame& frame, const peer::v1::Feed& feed) {
  if (frame.has_terrain()) {
    floor_.Outdate();
    // A copy of a tile that was absent is still waiting for it.
    for (const auto& [key, copy] : copies_) {
      if (copy->version() == 0 && absent_.contains(key)) to_watch_.insert(key);
    }
  }
  if (absent_.size() > kMostAbsent || frame.has_terrain()) absent_.clear();
  absent_.insert(feed.absent().begin(), feed.absent().end());
  for (const peer::v1::Feed::FloorPatch& patch : feed.floors())
    LW_RETURN_IF_ERROR(floor_.Take(patch));
  for (const peer::v1::Feed::Lists& lists : feed.lists()) {
    if (lists.layer() >= layers_.size()) return Mismatch("the server names a layer that it lacks");
    layers_[lists.layer()]->Take(lists);
  }
  const auto wind = std::ranges::find_if(world_.layers(), &v1::LayerInfo::has_wind);
  for (const v1::Blast& blast : frame.blasts()) {
    if (wind == world_.layers().end() || blast.position_size() != 3 || blast.wind_size() != 3)
      return Mismatch("the server's blast makes no sense");
    layers_[wind->index()]->Take(blast, frame.tick());
  }
  for (const v1::TileUpdate& update : frame.tiles()) {
    const auto copy = copies_.find(update.key());
    if (copy == copies_.end()) continue;
    const TileVersion to = frame.tick() - update.age();
    LW_RETURN_IF_ERROR(
        copy->second->Take(update.span() == 0 ? 0 : to - update.span(), to, update.payload()));
  }
  return absl::OkStatus();
}

void MirroredSources::Ask(peer::v1::FeedRequest& request) {
  request.mutable_drop()->Add(to_drop_.begin(), to_drop_.end());
  request.mutable_watch()->Add(to_watch_.begin(), to_watch_.end());
  to_drop_.clear();
  to_watch_.clear();
  floor_.Ask(request);
}

}  // namespace leeward
