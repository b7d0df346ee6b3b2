#include "server/scene/scene.h"

#include <absl/strings/str_format.h>

namespace leeward {
namespace {

// That of a tile's place.
constexpr uint32_t kLastNumber = (1 << 18) - 1;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

bool IsCollider(const Thing& thing) {
  const auto* given = std::get_if<GivenEmitter>(&thing.what);
  return given != nullptr ? given->emitter.kind == VolumeEmitterKind::kCollider
                          : thing.family() == Family::kBody;
}

}  // namespace

const RigidBody* Scene::FindBody(const std::string& owner, const std::string& name) const {
  for (const std::string& whose : {owner, std::string()}) {
    const auto found = things_.find({whose, Family::kBody, name});
    if (found != things_.end()) return &std::get<RigidBody>(found->second.what);
  }
  return nullptr;
}

int64_t Scene::CountIf(const std::function<bool(const Thing&)>& counts) const {
  return std::ranges::count_if(things_, [&](const auto& entry) { return counts(entry.second); });
}

void Scene::Count(const std::string& owner, const Costs& costs, double times) {
  costs_.Add(costs, times);
  Costs& own = owned_[owner];
  own.Add(costs, times);
  if (own.amounts == Costs().amounts) owned_.erase(owner);
}

void Scene::Insert(const ThingKey& key, Thing thing) {
  const auto [entry, is_new] = things_.try_emplace(key);
  Count(key.owner, thing.costs, 1);
  if (!is_new) {
    Count(key.owner, entry->second.costs, -1);
    thing.number = entry->second.number;
    if (!IsCollider(thing)) numbers_.erase(std::exchange(thing.number, 0));
  }
  if (thing.number == 0 && IsCollider(thing) && numbers_.size() < kLastNumber) {
    do {
      thing.number = last_number_ = last_number_ % kLastNumber + 1;
    } while (numbers_.contains(thing.number));
  }
  if (thing.number != 0) numbers_[thing.number] = &*entry;
  entry->second = std::move(thing);
}

void Scene::Erase(Things::iterator entry) {
  Count(entry->first.owner, entry->second.costs, -1);
  numbers_.erase(entry->second.number);
  things_.erase(entry);
}

// Riders come after the bodies that they can name, and so go with them.
void Scene::EraseIf(const std::function<bool(const ThingKey&, const Thing&)>& goes,
                    const std::function<bool(const Thing&)>& passes) {
  for (auto next = things_.begin(); next != things_.end();) {
    const auto entry = next++;
    const auto& [key, thing] = *entry;
    if (goes(key, thing) || (!thing.body.empty() && FindBody(key.owner, thing.body) == nullptr))
      Erase(entry);
  }
  std::erase_if(one_offs_, [&](const Passing& one) {
    const bool gone = passes(one.thing);
    if (gone) Count(one.owner, one.thing.costs, -1);
    return gone;
  });
}

Bounds Scene::ReachOf(const ThingKey& key, const Thing& thing) const {
  const auto around = [](const Vec3d& at_m, double reach_m) {
    return Bounds{at_m, at_m}.Grown(reach_m);
  };
  return std::visit(
      Overloaded{[&](const RigidBody& one) {
                   return around(one.At(time_s_).pose.position_m, one.model().reach_m);
                 },
                 [&](const GivenEmitter& one) { return Placed(key, thing, one.emitter).bounds(); },
                 [&](const Emitter& one) {
                   return around(Placed(key, thing, one).position_m,
                                 one.shape.Reach() + Length(one.offset_m));
                 },
                 [&](const BoundaryPatch& one) { return around(one.position_m, one.radius_m); },
                 [&](const WaterEmitter& one) {
                   return around(Placed(key, thing, one).position_m,
                                 one.radius_m + Length(one.half_length_m));
                 }},
      thing.what);
}

void Scene::DropClients(const std::string& layer, std::span<const Bounds> faults,
                        const std::function<bool(const Thing&)>& is_felt) {
  const auto is_suspect = [&](const ThingKey& key, const Thing& thing) {
    return is_felt(thing) &&
           std::ranges::any_of(faults, std::bind_front(&Bounds::Overlaps, ReachOf(key, thing)));
  };
  const auto goes = [&](const ThingKey& key, const Thing& thing) {
    if (key.owner.empty() || !is_suspect(key, thing)) return false;
    notices_.push_back({key.owner, absl::StrFormat("the %s \"%s\" was dropped, since the %s around "
                                                   "it was not finite; set it again, more gently",
                                                   NameOf(key.family), key.name, layer)});
    return true;
  };
  EraseIf(goes, [&](const Thing& thing) { return is_suspect({}, thing); });
}

void Scene::BeginTick(uint64_t tick, double time_s, size_t ticks_a_frame, const FeltTicks& felt) {
  const auto was_felt = [&](const Thing& thing) {
    const auto* water = std::get_if<WaterEmitter>(&thing.what);
    const uint64_t by_its_layer = thing.family() == Family::kWind         ? felt.wind
                                  : water != nullptr && !water->ripples() ? felt.river
                                                                          : tick_;
    return thing.tick <= std::min(by_its_layer, tick_);
  };
  EraseIf(
      [&](const ThingKey&, const Thing& thing) {
        return time_s > thing.since_s + thing.lifetime_s + 1e-6 && was_felt(thing);
      },
      was_felt);

  influences_.Clear();
  influences_.previous_tick = std::exchange(tick_, tick);
  time_s_ = time_s;
  loads_.BeginTick(ticks_a_frame);
  const std::string* owner = nullptr;
  int colliders = 0;
  for (const auto& [key, thing] : things_) {
    if (owner != nullptr && *owner != key.owner) colliders = 0;
    owner = &key.owner;
    Place(key, thing, colliders);
  }
  for (const auto& [whose, thing] : one_offs_) {
    if (const auto* blast = std::get_if<Emitter>(&thing.what)) {
      influences_.blasts.push_back({*blast, thing.tick, IdOf(whose, "")});
    } else {
      influences_.water_one_offs.push_back({std::get<WaterEmitter>(thing.what), thing.tick});
    }
  }
}

void Scene::Place(const ThingKey& key, const Thing& thing, int& colliders) {
  const auto jumped = [&](const RigidBody* body) {
    return body != nullptr && body->teleport_tick > influences_.previous_tick;
  };
  const auto add_body = [&](const RigidBody& body) {
    const BodyState state = body.At(time_s_);
    loads_.Admit(body.id, state.pose.position_m);
    uint64_t id = body.id;
    for (const SolidPart& solid : body.model().solids) {
      const VolumeEmitter part{.centre = Cast<double>(solid.centre_m),
                               .shape = solid.shape,
                               .rotation = solid.rotation,
                               .id = id++,
                               .teleported = jumped(&body)};
      influences_.colliders.push_back({Carried(part, state), body.model().felt_by, colliders++});
    }
  };
  const auto add_to_volumes = [&](const GivenEmitter& given) {
    VolumeEmitter emitter = Placed(key, thing, given.emitter);
    if (emitter.kind != VolumeEmitterKind::kCollider)
      return influences_.volume_emitters.push_back(emitter);
    emitter.teleported = (given.given.teleport() && thing.tick > influences_.previous_tick) ||
                         (!thing.body.empty() && jumped(FindBody(key.owner, thing.body)));
    loads_.Admit(emitter.id, emitter.centre);
    influences_.colliders.push_back({emitter, kVolumesBit | kDeformablesBit, colliders++});
  };
  std::visit(
      Overloaded{add_body, add_to_volumes,
                 [&](const Emitter& one) {
                   influences_.wind_emitters.emplace_back(Placed(key, thing, one)).commanded_s =
                       thing.since_s;
                 },
                 [&](const BoundaryPatch& one) { influences_.patches.push_back(one); },
                 [&](const WaterEmitter& one) {
                   influences_.water_emitters.push_back(Placed(key, thing, one));
                 }},
      thing.what);
}

void Scene::AddOneOff(const WaterEmitter& emitter) {
  one_offs_.push_back({"", {.what = emitter, .tick = tick_}});
  influences_.water_one_offs.push_back({emitter, tick_});
}

}  // namespace leeward
