#include "server/layers/bodies/tiles.h"

#include "server/layers/bodies/media.h"

namespace leeward {
namespace {

// Clients' copies may be this far off before they are corrected.
constexpr double kMostDriftM = 0.03, kMostDriftRad = 0.02, kMostDriftMps = 0.25,
                 kMostThrustChange = 0.05;
constexpr double kLeastReachM = 500, kReachSizes = 100;
// A list is sent to relays when it changes, so its places are coarse.
constexpr double kListStepM = 32, kLoadKeptS = 2;
constexpr double kUsualBodyBytes = 50;
// The wind is never quite steady, and all who are near a door are sent its load.
constexpr int kDoorBits = 5;
constexpr double kLeastDoorLoad = 16;

double AngleBetween(const Quaterniond& a, const Quaterniond& b) {
  return 2 * Length((Conjugate(a) * b).v);
}

bool LooksAlike(v1::Part a, const v1::Part& b) {
  if (a.has_orientation() && b.has_orientation() &&
      AngleBetween(UnitQuaternionOf(a.orientation()), UnitQuaternionOf(b.orientation())) <
          kMostDriftRad)
    *a.mutable_orientation() = b.orientation();
  if (a.has_position_m() &&
      Length(VectorOf(a.position_m()) - VectorOf(b.position_m())) < kMostDriftM)
    *a.mutable_position_m() = b.position_m();
  if (a.has_rotor() && Abs(a.rotor().thrust_n() - b.rotor().thrust_n()) <
                           kMostThrustChange * Abs(b.rotor().thrust_n()))
    a.mutable_rotor()->set_thrust_n(b.rotor().thrust_n());
  return a.SerializeAsString() == b.SerializeAsString();
}

// A body as those who watch it have it.
struct Watched {
  std::string Encode(const Watched* before) const {
    v1::BodyTile tile;
    if (before == nullptr) {
      tile.set_owner(owner);
      tile.set_name(name);
    }
    tile.set_part_count(parts.size());
    tile.set_mass_kg(mass_kg);
    tile.set_ignores(ignores);
    for (size_t index = 0; index < parts.size(); ++index) {
      if (before != nullptr && index < before->parts.size() && before->parts[index] == parts[index])
        continue;
      v1::BodyTile::NumberedPart& sent = *tile.add_parts();
      sent.set_index(index);
      sent.mutable_part()->ParseFromString(parts[index]);
    }
    if (before == nullptr || before->motion != motion)
      tile.mutable_motion()->Assign(motion.begin(), motion.end());
    return kBodyTileHeader + tile.SerializeAsString();
  }

  absl::Status Apply(std::string_view payload) {
    LW_ASSIGN_OR_RETURN(const auto tile, OpenPayload<v1::BodyTile>(payload, kBodyTileHeader));
    if (!tile.name().empty()) {
      owner = tile.owner();
      name = tile.name();
    }
    parts.resize(std::min<size_t>(tile.part_count(), kMostParts));
    for (const v1::BodyTile::NumberedPart& sent : tile.parts()) {
      if (sent.index() >= parts.size())
        return absl::DataLossError("a body's tile has a part too many");
      parts[sent.index()] = sent.part().SerializeAsString();
    }
    mass_kg = tile.mass_kg();
    ignores = tile.ignores();
    if (tile.motion_size() == std::ssize(motion)) std::ranges::copy(tile.motion(), motion.begin());
    return absl::OkStatus();
  }

  std::string owner, name;
  float mass_kg = 0;
  LayerSet ignores = 0;
  std::vector<std::string> parts;  // Serialised.
  PackedMotion motion{};

  friend bool operator==(const Watched&, const Watched&) = default;
};

class WatchTile final : public Coded<CapturedTile, HistoryCoder<Watched>> {
 public:
  WatchTile(const Scene& scene, uint32_t number) : scene_(scene), number_(number) {}

  void Capture() override {
    const auto* entry = scene_.Numbered(number_);
    const RigidBody* body =
        entry != nullptr ? std::get_if<RigidBody>(&entry->second.what) : nullptr;
    if (body == nullptr) return;
    shown_.owner = entry->first.owner;
    shown_.name = entry->first.name;
    build_ = body->build;
    now_ = {scene_.tick(), body->teleports, body->At(scene_.time_s())};
    now_s_ = scene_.time_s();
  }

  bool Update(TileVersion now) override {
    if (build_ == nullptr) return false;
    if (build_ != shown_build_) FollowParts();
    const std::optional<SentMotion> sent = UnpackMotion(shown_.motion);
    if (!sent || sent->teleports != now_.teleports ||
        HasDrifted(Later(sent->state, now_s_ - sent_s_))) {
      shown_.motion = PackMotion(now_);
      sent_s_ = now_s_;
    }
    return coder_.Update(shown_, now);
  }

 private:
  bool HasDrifted(const BodyState& copy) const {
    const BodyState& state = now_.state;
    // One that has stopped must stand quite still.
    const bool stopped = state.velocity_mps == Vec3d{} && state.spin_radps == Vec3d{} &&
                         (copy.velocity_mps != Vec3d{} || copy.spin_radps != Vec3d{});
    return stopped || Length(copy.pose.position_m - state.pose.position_m) > kMostDriftM ||
           AngleBetween(copy.pose.turn, state.pose.turn) > kMostDriftRad ||
           Length(copy.velocity_mps - state.velocity_mps) > kMostDriftMps;
  }

  void FollowParts() {
    shown_build_ = build_;
    const auto& parts = build_->message.parts();
    shown_.mass_kg = build_->model.mass_kg;
    shown_.ignores = kAllLayers & ~build_->model.felt_by;
    shown_.parts.resize(parts.size());
    for (int index = 0; index < parts.size(); ++index) {
      v1::Part old;
      old.ParseFromString(shown_.parts[index]);
      if (!LooksAlike(old, parts[index])) shown_.parts[index] = parts[index].SerializeAsString();
    }
  }

  const Scene& scene_;
  const uint32_t number_;
  std::shared_ptr<const BodyBuild> build_, shown_build_;
  SentMotion now_;
  double now_s_ = 0, sent_s_ = 0;
  Watched shown_;
};

// To so many bits of its length, or of `least`, so that a steady load is not sent again.
Vec3d RoundedLoad(const Vec3d& load, int bits = 10, double least = 1e-3) {
  const double step = std::ldexp(1.0, std::ilogb(std::max(Length(load), least)) - bits);
  return Vec3d{std::round(load.x / step) + 0.0, std::round(load.y / step) + 0.0,
               std::round(load.z / step) + 0.0} *
         step;
}

uint64_t ColliderIdOf(const Thing& thing) {
  const auto* body = std::get_if<RigidBody>(&thing.what);
  return body != nullptr ? body->id : std::get<GivenEmitter>(thing.what).emitter.id;
}

// The owner's level, or the last.
std::string SmallTile(const Scene& scene, const DoorLoads::Loads& on_doors, uint32_t number,
                      int level) {
  const auto* entry = scene.Numbered(number);
  if (entry == nullptr) return "";
  const auto& [key, thing] = *entry;
  const auto* body = std::get_if<RigidBody>(&thing.what);
  v1::BodyTile tile;
  tile.set_owner(key.owner);
  tile.set_name(key.name);
  tile.set_collider(body == nullptr);
  if (level == kBodyLoadLevel) {
    ContactLoads loads = scene.loads().MeanOn(ColliderIdOf(thing));
    // Its volumes send the rest.
    if (body == nullptr)
      loads = {Wrench{}, Wrench{}, loads[static_cast<size_t>(Medium::kDeformables)]};
    for (Wrench& load : loads) load = {RoundedLoad(load.force_n), RoundedLoad(load.torque_nm)};
    Assign(loads, *tile.mutable_load());
    tile.mutable_load()->set_partial(scene.loads().IsLeftOut(ColliderIdOf(thing)));
    if (const auto door = on_doors.find(ColliderIdOf(thing)); door != on_doors.end()) {
      Assign(Wrench{RoundedLoad(door->second.force_n, kDoorBits, kLeastDoorLoad),
                    RoundedLoad(door->second.torque_nm, kDoorBits, kLeastDoorLoad)},
             *tile.mutable_door());
    }
  } else if (body != nullptr) {
    const auto& parts = body->build->message.parts();
    tile.set_part_count(parts.size());
    for (int index = 0; index < parts.size(); ++index) {
      if (!parts[index].has_mesh()) continue;
      v1::BodyTile::NumberedPart& sent = *tile.add_parts();
      sent.set_index(index);
      sent.mutable_part()->mutable_mesh();
      *sent.mutable_part()->mutable_boxes_m() = parts[index].boxes_m();
      sent.mutable_part()->set_mesh_tag(parts[index].mesh_tag());
    }
  }
  return kBodyTileHeader + tile.SerializeAsString();
}

// Each is an owner's hash, and the tag of a mesh that it is sent.
using SentMeshes = absl::flat_hash_set<std::pair<uint64_t, uint64_t>>;

bool AddsMesh(const BodyBuild& build, uint64_t owner, SentMeshes& sent) {
  bool adds = false;
  for (const v1::Part& part : build.message.parts())
    adds |=
        part.has_mesh() && (part.mesh_tag() == 0 || sent.emplace(owner, part.mesh_tag()).second);
  return adds;
}

}  // namespace

BodyTiles::BodyTiles(const Scene& scene, std::shared_ptr<const Terrain> terrain)
    : GroupTiles(std::move(terrain), kBodyLoadLevel, kMostBodiesNear), scene_(scene) {}

void BodyTiles::Relist() {
  const double now_s = scene_.time_s();
  absl::erase_if(loaded_s_, [&](const auto& entry) { return now_s > entry.second + kLoadKeptS; });
  std::vector<TileGroup> groups;
  SentMeshes meshes;
  for (const auto& [key, thing] : scene_.things()) {
    if (thing.number == 0) continue;
    const auto* body = std::get_if<RigidBody>(&thing.what);
    const uint64_t id = ColliderIdOf(thing);
    if (body != nullptr
            ? scene_.loads().HasLoadOn(id) || scene_.loads().IsLeftOut(id) || on_doors_.contains(id)
            : scene_.loads().MeanOn(id)[static_cast<size_t>(Medium::kDeformables)].force_n !=
                  Vec3d{})
      loaded_s_[thing.number] = now_s;
    const bool loaded = loaded_s_.contains(thing.number);
    if (body == nullptr && !loaded) continue;
    const Vec3d at_m =
        body != nullptr
            ? body->start.pose.position_m + body->start.velocity_mps * (now_s - body->since_s)
            : scene_.Placed(key, thing, std::get<GivenEmitter>(thing.what).emitter).centre;
    const Vec3d low_m = Vec3d{std::floor(at_m.x / kListStepM), std::floor(at_m.y / kListStepM),
                              std::floor(at_m.z / kListStepM)} *
                        kListStepM;
    TileGroup& group =
        groups.emplace_back(TileGroup{.id = static_cast<int>(thing.number),
                                      .low_m = low_m,
                                      .high_m = low_m + Vec3d{kListStepM, kListStepM, kListStepM},
                                      .reach_m = kLeastReachM,
                                      .usual_bytes = kUsualBodyBytes});
    if (body == nullptr) {
      group.first_level = group.last_level = kBodyLoadLevel;
      continue;
    }
    group.reach_m = std::max(kLeastReachM, kReachSizes * std::ceil(body->model().reach_m));
    const std::string& driver = key.owner.empty() ? body->mover : key.owner;
    if (driver.empty()) continue;
    group.owner = IdOf(driver, "");
    if (key.owner.empty()) {
      group.owner_level = kBodyWatchLevel;
    } else if (body->build->has_mesh && AddsMesh(*body->build, group.owner, meshes)) {
      group.owner_level = kBodyOwnerLevel;
    } else if (loaded) {
      group.owner_level = kBodyLoadLevel;
    }
  }
  if (groups != listed_) SetGroups(listed_ = std::move(groups));
}

std::unique_ptr<Tile> BodyTiles::MakeTile(int level, const Vec3i& place) const {
  if (level == kBodyWatchLevel) return std::make_unique<WatchTile>(scene_, place.x);
  return std::make_unique<StateTile>(
      [this, level, number = place.x] { return SmallTile(scene_, on_doors_, number, level); });
}

std::unique_ptr<Mirror> MakeBodyMirror(int level) {
  if (level == kBodyWatchLevel) return std::make_unique<MirrorOf<HistoryCoder<Watched>>>();
  return std::make_unique<MirrorOf<WholeCoder>>();
}

}  // namespace leeward
