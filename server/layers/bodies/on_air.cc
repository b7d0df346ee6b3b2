#include "server/layers/bodies/on_air.h"

#include "leeward/store/v1/scene.pb.h"
#include "server/layers/bodies/media.h"

namespace leeward {
namespace {

// The wind takes longer than this to carry a change of force across a sail.
constexpr double kRefreshS = 0.3;

bool Acts(const RigidBody& body) { return (body.model().felt_by & kWindBit) != 0; }

}  // namespace

void Actuators::Refresh(const Tick& tick) {
  const double tick_s = tick.time_s / static_cast<double>(std::max<uint64_t>(tick.number, 1));
  const uint64_t turns = std::max<uint64_t>(std::llround(kRefreshS / tick_s), 1);
  std::map<uint64_t, std::vector<Vec3f>> kept;
  std::vector<LoadRequest> requests;
  tick.scene.ForEach<RigidBody>([&](const ThingKey&, const Thing& thing, const RigidBody& body) {
    const size_t foils = body.model().foils.size();
    if (!Acts(body) || foils == 0) return;
    auto old = on_foils_n_.extract(body.id);
    std::vector<Vec3f>& forces_n =
        old ? kept.insert(std::move(old)).position->second : kept[body.id];
    if (forces_n.size() == foils && (tick.number + thing.number) % turns != 0) return;
    forces_n.resize(foils);
    requests.push_back(
        {.model = &body.model(), .state = body.At(tick.time_s), .on_foils_n = forces_n});
  });
  on_foils_n_ = std::move(kept);
  std::vector<BodyLoads> unused(requests.size());
  FindLoads(requests, LayerMedia(tick.fields, kStillWater, tick.world_time_s), unused);
}

void Actuators::AddTo(const Tick& tick) {
  constexpr float kSlightestN = 0.01f;
  Refresh(tick);
  tick.scene.ForEach<RigidBody>([&](const ThingKey&, const Thing&, const RigidBody& body) {
    const BodyModel& model = body.model();
    if (!Acts(body) || (model.foils.empty() && model.rotors.empty())) return;
    const BodyState state = body.At(tick.time_s);
    const auto add = [&](const auto& part, const Vec3f& force_n) {
      if (!(Length(force_n) > kSlightestN)) return;
      const Emitter own{.kind = EmitterKind::kActuator,
                        .shape = part.shape(),
                        .position_m = Cast<double>(part.centre_m),
                        .force_n = -force_n,
                        .rotation = part.rotation};
      tick.influences.wind_emitters.push_back(Carried(own, state));
    };
    for (size_t foil = 0; foil < model.foils.size(); ++foil)
      add(model.foils[foil], on_foils_n_[body.id][foil]);
    for (const Rotor& rotor : model.rotors)
      add(rotor, Rotate(Narrowed(state.pose.turn), rotor.force_n()));
  });
}

std::string Actuators::Save() const {
  store::v1::BodiesState state;
  for (const auto& [id, forces_n] : on_foils_n_) {
    store::v1::BodiesState::Body& saved = *state.add_bodies();
    saved.set_id(id);
    for (const Vec3f& force_n : forces_n) {
      for (int axis = 0; axis < 3; ++axis) saved.add_on_foils_n(force_n[axis]);
    }
  }
  return state.SerializeAsString();
}

bool Actuators::Restore(const std::string& saved) {
  store::v1::BodiesState state;
  if (!state.ParseFromString(saved)) return false;
  for (const store::v1::BodiesState::Body& body : state.bodies()) {
    const auto& v = body.on_foils_n();
    for (int at = 0; at + 3 <= v.size(); at += 3)
      on_foils_n_[body.id()].push_back({v[at], v[at + 1], v[at + 2]});
  }
  return true;
}

}  // namespace leeward
