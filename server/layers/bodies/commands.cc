#include "server/layers/bodies/commands.h"

#include "server/layers/common/places.h"

namespace leeward {
namespace {

absl::Status CheckPlayersBound(const char* what, double value, double most, const char* flag) {
  if (value <= most) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "%s is %g, and a player's may be at most %g; lower it, or raise the server's %s", what, value,
      most, flag));
}

absl::Status CheckPlayersBody(const RigidBody& body, const Sender& sender) {
  const BodyModel& model = body.model();
  LW_RETURN_IF_ERROR(CheckPlayersBound("twice its reach from its origin", 2 * model.reach_m,
                                       sender.max_size_m, "--max-player-size-m"));
  for (const Rotor& rotor : model.rotors) {
    // Far behind a disc, T = ρ A w² / 2.
    const double wake_mps =
        std::sqrt(2 * Abs(rotor.thrust_n) / (kAirKgm3 * std::numbers::pi)) / rotor.radius_m;
    LW_RETURN_IF_ERROR(CheckPlayersBound("a rotor's downwash", wake_mps, sender.max_speed_mps,
                                         "--max-player-speed-mps"));
  }
  return CheckPlayersBound(
      "the top speed",
      Length(body.start.velocity_mps) + Length(body.start.spin_radps) * model.reach_m,
      sender.max_speed_mps, "--max-player-speed-mps");
}

// Of the world file's body of that name, which may be null.
absl::Status CheckMovable(const Thing* described, const std::string& name, const Sender& sender) {
  if (described == nullptr) {
    return Invalid(
        "there is no body \"%.64s\" to move, of this owner or of the world file; check the name "
        "and "
        "the owner. If it is meant to be new, parts is empty; give it one",
        name);
  }
  if (!sender.player) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "the body \"%.64s\" is the world file's; to move it, use a token with the role authority",
      name));
}

}  // namespace

absl::Status PutBody(const v1::Body& given, const Terrain& terrain, SceneEdit& scene) {
  const Sender& sender = scene.sender();
  ThingKey key{sender.owner, Family::kBody, given.name()};
  const Thing* old = scene.Find(key);
  // An authority may move the world file's.
  if (old == nullptr && given.parts().empty() && !sender.owner.empty()) {
    key.owner.clear();
    old = scene.Find(key);
    LW_RETURN_IF_ERROR(CheckMovable(old, given.name(), sender));
  }
  RigidBody body = old != nullptr ? std::get<RigidBody>(old->what)
                                  : RigidBody{.id = BodyIdOf(key.owner, key.name)};
  if (old == nullptr || !given.parts().empty()) {
    LW_ASSIGN_OR_RETURN(body.build, BodyBuild::Read(given));
  }
  LW_ASSIGN_OR_RETURN(const Vec3d position_m, ReadPlace(given.has_position_m(), given.position_m(),
                                                        given.above_ground(), terrain));
  LW_ASSIGN_OR_RETURN(body.start, ReadBodyState(given, position_m));
  body.since_s = scene.now_s();
  if (key.owner != sender.owner) body.mover = sender.owner;
  if (given.teleport()) {
    ++body.teleports;
    body.teleport_tick = scene.next_tick();
  }
  LW_RETURN_IF_ERROR(CheckPlayersBody(body, sender));

  Thing thing;
  LW_ASSIGN_OR_RETURN(thing.lifetime_s, scene.LifetimeOf(given));
  if (key.owner != sender.owner) thing.lifetime_s = old->lifetime_s;
  const BodyModel& model = body.model();
  thing.costs[Resource::kOwnParts] = body.build->message.parts_size();
  thing.costs[Resource::kParts] =
      static_cast<double>(model.solids.size() + model.foils.size() + model.rotors.size());
  scene.price(body, thing.costs);
  thing.what = std::move(body);
  return scene.Put(key, std::move(thing));
}

}  // namespace leeward
