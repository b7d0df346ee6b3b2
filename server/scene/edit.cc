#include "server/scene/edit.h"

namespace leeward {
namespace {

constexpr size_t kLongestThingName = 64;

}  // namespace

std::string NothingToRemove(const char* what, const std::string& name) {
  return absl::StrFormat("there was no %s \"%.64s\" to remove", what, name);
}

SceneEdit::SceneEdit(Scene& scene, Sender sender)
    : scene_(scene), sender_(std::move(sender)), holdings_{.world = scene.costs_} {
  const auto own = scene.owned_.find(sender_.owner);
  if (own != scene.owned_.end()) holdings_.own = own->second;
}

const Thing* SceneEdit::Find(const ThingKey& key) const {
  if (const auto found = changed_.find(key); found != changed_.end())
    return found->second ? &*found->second : nullptr;
  const auto found = scene_.things_.find(key);
  return found != scene_.things_.end() ? &found->second : nullptr;
}

absl::StatusOr<const RigidBody*> SceneEdit::FindBody(const std::string& name) const {
  for (const std::string& owner : {sender_.owner, std::string()}) {
    if (const Thing* thing = Find({owner, Family::kBody, name}))
      return &std::get<RigidBody>(thing->what);
  }
  return absl::NotFoundError(absl::StrFormat(
      "body is \"%.64s\", and %s; set that body first", name,
      sender_.owner.empty() ? "the world's bodies have none of that name"
                            : "neither its owner nor the world file has one of that name"));
}

absl::Status SceneEdit::Charge(const Thing* old, Thing& thing, bool is_own) {
  for (double& amount : thing.costs.amounts) amount = std::floor(amount);
  thing.since_s = now_s();
  thing.tick = next_tick();
  thing.player = sender_.player;
  Holdings after = holdings_;
  for (Costs* costs : {&after.world, is_own ? &after.own : nullptr}) {
    if (costs == nullptr) continue;
    if (old != nullptr) costs->Add(old->costs, -1);
    costs->Add(thing.costs, 1);
  }
  LW_RETURN_IF_ERROR(CheckQuota(sender_, scene_.most_things_, holdings_, after));
  holdings_ = after;
  ++changes_;
  return absl::OkStatus();
}

absl::Status SceneEdit::Put(const ThingKey& key, Thing thing) {
  if (key.name.empty() || key.name.size() > kLongestThingName) {
    return Invalid("name has %d bytes; give a lasting %s a name of 1 to %d", key.name.size(),
                   NameOf(key.family), kLongestThingName);
  }
  thing.costs[Resource::kThings] = 1;
  LW_RETURN_IF_ERROR(Charge(Find(key), thing, key.owner == sender_.owner));
  changed_[key] = std::move(thing);
  return absl::OkStatus();
}

absl::Status SceneEdit::PutOneOff(Thing thing) {
  if (!thing.body.empty()) {
    LW_ASSIGN_OR_RETURN(const RigidBody* carrier, FindBody(std::exchange(thing.body, "")));
    if (auto* blast = std::get_if<Emitter>(&thing.what))
      *blast = Carried(*blast, carrier->At(now_s()));
    if (auto* water = std::get_if<WaterEmitter>(&thing.what))
      *water = Carried(*water, carrier->At(now_s()));
  }
  LW_RETURN_IF_ERROR(Charge(nullptr, thing, true));
  one_offs_.push_back(std::move(thing));
  return absl::OkStatus();
}

std::string SceneEdit::Remove(Family family, const std::string& name) {
  const Thing* thing = Find(family, name);
  const char* what = NameOf(family);
  if (thing == nullptr && Find({"", family, name}) != nullptr) {
    return absl::StrFormat(
        "the %s \"%.64s\" is the world file's, and stays; remove it from that file", what, name);
  }
  if (thing == nullptr) return NothingToRemove(what, name);
  holdings_.own.Add(thing->costs, -1);
  holdings_.world.Add(thing->costs, -1);
  changed_[{sender_.owner, family, name}] = std::nullopt;
  ++changes_;
  return "";
}

void SceneEdit::Commit() {
  for (auto& [key, thing] : changed_) {
    if (thing) {
      scene_.Insert(key, *std::move(thing));
    } else if (const auto entry = scene_.things_.find(key); entry != scene_.things_.end()) {
      scene_.Erase(entry);
    }
  }
  for (Thing& thing : one_offs_) {
    scene_.Count(sender_.owner, thing.costs, 1);
    scene_.one_offs_.push_back({sender_.owner, std::move(thing)});
  }
}

}  // namespace leeward
