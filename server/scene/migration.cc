#include "server/scene/migration.h"

#include <absl/strings/str_format.h>

#include "leeward/store/v1/deformables.pb.h"
#include "server/scene/thing.h"

namespace leeward {
namespace {

using Gathered = store::v1::SceneState::Thing;

// Each counts as one thing, and is priced in full when its owner next sets it.
Gathered& AddLasting(const std::string& owner, const std::string& name, double since_s,
                     double lifetime_s, store::v1::SceneState& scene) {
  Gathered& thing = *scene.add_things();
  thing.set_owner(owner);
  thing.set_name(name);
  thing.set_since_s(since_s);
  thing.set_lifetime_s(lifetime_s);
  thing.add_costs(1);
  return thing;
}

Gathered& AddOneOff(uint64_t tick, store::v1::SceneState& scene) {
  Gathered& thing = *scene.add_things();
  thing.set_once(true);
  thing.set_tick(tick + 1);
  return thing;
}

void GatherWind(const store::v1::WindState& wind, uint64_t tick, store::v1::SceneState& scene) {
  const auto add = [&](const std::string& name, const store::v1::Push& push) {
    Gathered& thing = AddLasting(push.owner(), name, push.since_s(), push.lifetime_s(), scene);
    if (push.has_patch()) {
      *thing.mutable_patch() = push.patch();
    } else {
      *thing.mutable_wind_emitter() = push.emitter();
    }
  };
  scene.set_emitters_hash(wind.emitters_hash());
  for (int index = 0; index < wind.standing_size(); ++index)
    add(DescribedEmitterName(index), wind.standing(index));
  for (const store::v1::Push& push : wind.owned()) add(push.name(), push);
  for (const store::v1::Push& push : wind.blasts())
    *AddOneOff(tick, scene).mutable_wind_emitter() = push.emitter();
}

void GatherWater(const store::v1::SheetState& sheet, uint64_t tick, store::v1::SceneState& scene) {
  for (const store::v1::WaterEmitter& saved : sheet.emitters()) {
    // The river's names were apart from the ripples'.
    std::string name = saved.name();
    if (std::ranges::any_of(scene.things(), [&](const Gathered& other) {
          return other.has_water_emitter() && other.owner() == saved.owner() &&
                 other.name() == name;
        }))
      name += " (hull)";
    Gathered& thing = saved.lifetime_s() > 0 ? AddLasting(saved.owner(), name, saved.since_s(),
                                                          saved.lifetime_s(), scene)
                                             : AddOneOff(tick, scene);
    *thing.mutable_water_emitter() = saved;
  }
}

// Volumes and deformables each had the colliders. The later replaces the earlier.
void GatherVolumes(const store::v1::VolumesState& volumes, store::v1::SceneState& scene) {
  for (const store::v1::VolumesState::Emitter& saved : volumes.emitters()) {
    const v1::VolumeEmitter& given = saved.emitter();
    *AddLasting(saved.owner(), given.name(), saved.since_s(),
                given.has_lifetime_s() ? given.lifetime_s() : kUsualLifetimeS, scene)
         .mutable_volume_emitter() = given;
  }
}

template <class State>
State Parsed(const std::string& message) {
  State state;
  if (!state.ParseFromString(message)) state.Clear();
  return state;
}

}  // namespace

std::string DescribedEmitterName(int index) { return absl::StrFormat("%07d", index); }

void GatherThings(const std::string& layer, const std::string& message, uint64_t tick,
                  store::v1::SceneState& scene) {
  if (layer == "wind") GatherWind(Parsed<store::v1::WindState>(message), tick, scene);
  if (layer == "river" || layer == "ripples")
    GatherWater(Parsed<store::v1::SheetState>(message), tick, scene);
  if (layer == "volumes") GatherVolumes(Parsed<store::v1::VolumesState>(message), scene);
  if (layer == "deformables")
    GatherVolumes(Parsed<store::v1::DeformablesState>(message).colliders(), scene);
}

}  // namespace leeward
