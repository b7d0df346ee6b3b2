#include "client/net/subject.h"

#include <absl/strings/escaping.h>

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

using Effect = Subject::Effect;
using Family = ThingKey::Family;

// The parser that the server uses is the judge.
template <class Message>
bool Parses(const Message& message) {
#if GOOGLE_PROTOBUF_VERSION < 4022000  // Later ones log through Abseil.
  const google::protobuf::LogSilencer silencer;
#endif
  return Message().ParseFromString(message.SerializeAsString());
}

struct Traits {
  bool lasts = true, travels = false, perishable = false;
};

template <class Message>
Subject Creation(Family family, const Message& thing, const Traits& traits) {
  Subject subject{.effect = traits.lasts ? Effect::kCreates : Effect::kNone,
                  .thing = {family, thing.name()}};
  if (thing.has_lifetime_s()) subject.lifetime_s = thing.lifetime_s();
  if constexpr (requires { thing.body(); }) {
    if (!thing.body().empty()) subject.bodies = {thing.body()};
  }
  // A rider is sent once, and goes where its body does.
  subject.travels = traits.travels && subject.bodies.empty();
  subject.perishable = traits.perishable && (subject.bodies.empty() || !traits.lasts);
  return subject;
}

Subject Of(const v1::Emitter& emitter) {
  const bool blast = emitter.kind() == v1::EMITTER_KIND_BLAST;
  return Creation(Family::kWind, emitter,
                  {!blast, emitter.has_velocity_mps() && !emitter.has_cell(), blast});
}

Subject Of(const v1::WaterEmitter& emitter) {
  const bool hull = emitter.kind() == v1::WATER_EMITTER_KIND_HULL;
  const bool splash = emitter.kind() == v1::WATER_EMITTER_KIND_SPLASH;
  const bool pour = emitter.kind() == v1::WATER_EMITTER_KIND_POUR;
  return Creation(Family::kWater, emitter, {!splash && !pour, hull, hull || splash});
}

Subject Of(const v1::VolumeEmitter& emitter) {
  const bool collider = emitter.kind() == v1::VolumeEmitter::KIND_COLLIDER;
  const bool impulse = emitter.kind() == v1::VolumeEmitter::KIND_IMPULSE;
  return Creation(Family::kVolume, emitter,
                  {!impulse && !emitter.once(), collider,
                   impulse || (collider && emitter.has_velocity_mps() && !emitter.teleport())});
}

Subject Of(const v1::Motion& motion) {
  if (!motion.body().empty()) return {.bodies = {motion.body()}};
  return {.perishable = motion.has_velocity_mps() && !motion.teleport()};
}

Subject Of(const v1::Deformable& deformable) {
  Subject subject;
  for (const v1::Pin& pin : deformable.pins()) {
    if (!pin.body().empty()) subject.bodies.push_back(pin.body());
  }
  return subject;
}

template <class Edit>
void EditCreation(v1::Command& creation, const Edit& edit) {
  if (creation.has_inject_boundary()) return edit(*creation.mutable_inject_boundary());
  if (creation.has_set_water_emitter()) return edit(*creation.mutable_set_water_emitter());
  if (creation.has_set_volume_emitter()) return edit(*creation.mutable_set_volume_emitter());
  edit(*creation.mutable_create_emitter());
}

}  // namespace

absl::Status CheckText(const char* field, const std::string& text) {
  v1::RemoveEmitter message;
  message.set_name(text);
  if (Parses(message)) return absl::OkStatus();
  return Invalid("%s \"%s\" is not UTF-8; convert it", field, absl::CHexEscape(text));
}

absl::Status CheckTexts(const v1::Command& command) {
  if (Parses(command)) return absl::OkStatus();
  LW_RETURN_IF_ERROR(CheckText("name", SubjectOf(command).thing.name));
  return Invalid("a name, a pin or a body in a command is not UTF-8; convert it");
}

Subject SubjectOf(const v1::Command& command) {
  switch (command.action_case()) {
    case v1::Command::kCreateEmitter:
      return Of(command.create_emitter());
    case v1::Command::kInjectBoundary:
      return Creation(Family::kWind, command.inject_boundary(), {});
    case v1::Command::kMoveEmitter:
      return {Effect::kMoves, {Family::kWind, command.move_emitter().name()}, {}, {}, false, true};
    case v1::Command::kRemoveEmitter:
      return {Effect::kRemoves, {Family::kWind, command.remove_emitter().name()}};
    case v1::Command::kSetWaterEmitter:
      return Of(command.set_water_emitter());
    case v1::Command::kRemoveWaterEmitter:
      return {Effect::kRemoves, {Family::kWater, command.remove_water_emitter().name()}};
    case v1::Command::kSetVolumeEmitter:
      return Of(command.set_volume_emitter());
    case v1::Command::kRemoveVolumeEmitter:
      return {Effect::kRemoves, {Family::kVolume, command.remove_volume_emitter().name()}};
    case v1::Command::kSetBody:  // A BodyOutbox keeps it alive.
      return Creation(Family::kBody, command.set_body(), {.lasts = false});
    case v1::Command::kRemoveBody:
      return {Effect::kRemoves, {Family::kBody, command.remove_body().name()}};
    case v1::Command::kMoveSurface:
      return Of(command.move_surface().motion());
    case v1::Command::kMovePin:
      return Of(command.move_pin().motion());
    case v1::Command::kCreateDeformable:
      return Of(command.create_deformable());
    default:
      return {.perishable = command.has_splash() || command.has_grab()};
  }
}

v1::Command RemovalOf(const ThingKey& thing) {
  v1::Command command;
  if (thing.family == Family::kBody) command.mutable_remove_body()->set_name(thing.name);
  if (thing.family == Family::kWind) command.mutable_remove_emitter()->set_name(thing.name);
  if (thing.family == Family::kWater) command.mutable_remove_water_emitter()->set_name(thing.name);
  if (thing.family == Family::kVolume)
    command.mutable_remove_volume_emitter()->set_name(thing.name);
  return command;
}

void SetLifetime(double lifetime_s, v1::Command& creation) {
  EditCreation(creation, [&](auto& thing) { thing.set_lifetime_s(lifetime_s); });
}

void Travel(double seconds, double max_push_mps, v1::Command& creation) {
  if (creation.has_set_volume_emitter()) creation.mutable_set_volume_emitter()->clear_teleport();
  if (!SubjectOf(creation).travels) return;
  const bool limited = creation.has_create_emitter() && max_push_mps > 0;
  EditCreation(creation, [&](auto& thing) {
    Vec3d velocity_mps = ToVector(thing.velocity_mps());
    if (limited && Length(velocity_mps) > max_push_mps)
      velocity_mps = Normalized(velocity_mps) * max_push_mps;
    SetVector(ToVector(thing.position_m()) + velocity_mps * seconds, thing.mutable_position_m());
    if constexpr (requires { thing.spin_radps(); }) {
      const Quaterniond turned = FromTurn(ToVector(thing.spin_radps()) * seconds) *
                                 FromTurn(ToVector(thing.turn_deg()) * kRadiansADegree);
      SetVector(TurnOf(turned) / kRadiansADegree, thing.mutable_turn_deg());
    }
  });
}

void Move(const v1::MoveEmitter& move, v1::Command& creation) {
  if (!creation.has_create_emitter()) return;
  v1::Emitter& emitter = *creation.mutable_create_emitter();
  if (move.has_position_m()) {
    *emitter.mutable_position_m() = move.position_m();
    emitter.set_above_ground(move.above_ground());
  }
  if (move.has_velocity_mps()) *emitter.mutable_velocity_mps() = move.velocity_mps();
  if (move.has_cell()) emitter.set_cell(move.cell());
  if (move.has_direction()) *emitter.mutable_direction() = move.direction();
  if (move.has_speed_mps()) emitter.set_speed_mps(move.speed_mps());
}

}  // namespace leeward
