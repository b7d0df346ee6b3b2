#include "client/api/requests.h"

#include <cmath>
#include <span>

#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

const char* NameOf(const LwCommand& command) { return TextOf(command.name); }
bool Rides(const LwCommand& command) { return *TextOf(command.body) != '\0'; }

// A rider's is in its body's own axes, which the game's origin does not shift.
Vec3d PositionOf(const LwCommand& command, const Space& space, bool above_ground) {
  if (!Rides(command)) return space.PointToWorld(command.position, above_ground);
  return IsSet(command.position.x) ? space.VectorToWorld(Widened(command.position)) : Vec3d{};
}

// The fields that every command about a lasting thing has.
template <class Message>
void Place(const LwCommand& command, const Space& space, Message& message) {
  constexpr bool kCanRide = requires { message.body(); };
  if constexpr (requires { message.name(); }) message.set_name(NameOf(command));
  if constexpr (kCanRide) message.set_body(TextOf(command.body));
  if constexpr (requires { message.teleport(); }) message.set_teleport(command.teleport);
  if (IsSet(command.position.x) || (kCanRide && Rides(command))) {
    SetVector(PositionOf(command, space, command.above_ground), message.mutable_position_m());
    message.set_above_ground(command.above_ground);
  }
  if (IsSet(command.velocity.x)) {
    SetVector(space.VectorToWorld(Widened(command.velocity)), message.mutable_velocity_mps());
  }
}

// A mirror reverses a vortex. Its speed takes the sign, since its direction also places its shape.
template <class Message>
void Aim(const LwCommand& command, const Space& space, Message& message) {
  const double sign = command.emitter == LW_EMITTER_VORTEX ? space.handedness() : 1;
  if (command.cell != LW_NO_CELL) message.set_cell(command.cell);
  if (IsSet(command.direction.x)) {
    SetVector(space.AxesToWorld(Widened(command.direction)), message.mutable_direction());
  }
  if (IsSet(command.speed)) message.set_speed_mps(sign * command.speed * space.metres_per_unit());
}

template <class Emitter>
absl::Status SetShape(const LwCommand& command, const Space& space, Emitter& emitter) {
  const auto set_size = [&](auto& shape) {
    shape.set_radius_m(command.radius * space.metres_per_unit());
    shape.set_length_m(command.length * space.metres_per_unit());
  };
  if (command.shape == LW_SHAPE_SPHERE ||
      (command.shape == LW_SHAPE_DEFAULT && command.radius != 0)) {
    emitter.mutable_shape()->mutable_sphere()->set_radius_m(command.radius *
                                                            space.metres_per_unit());
  } else if (command.shape == LW_SHAPE_BOX) {
    SetVector(space.SizeToWorld(command.box_size),
              emitter.mutable_shape()->mutable_box()->mutable_size_m());
  } else if (command.shape == LW_SHAPE_CONE) {
    set_size(*emitter.mutable_shape()->mutable_cone());
  } else if (command.shape == LW_SHAPE_CAPSULE) {
    set_size(*emitter.mutable_shape()->mutable_capsule());
  } else if (command.shape != LW_SHAPE_DEFAULT) {
    return Invalid("shape is %d; give one of the LW_SHAPE_ values", command.shape);
  }
  return absl::OkStatus();
}

absl::Status SetEmitter(const LwCommand& command, const Space& space, v1::Emitter& emitter) {
  if (command.emitter < LW_EMITTER_DIRECTIONAL || command.emitter > LW_EMITTER_DETAIL) {
    return Invalid("emitter is %d; give one of the LW_EMITTER_ values", command.emitter);
  }
  const bool pushes = command.emitter != LW_EMITTER_WAKE && command.emitter < LW_EMITTER_COLLIDER;
  if (pushes && !IsSet(command.speed))
    return Invalid("speed is unset; only a wake, a collider and a detail emitter need none");
  emitter.set_detail(command.detail);
  emitter.set_detail_priority(command.detail_priority);
  emitter.set_kind(static_cast<v1::EmitterKind>(command.emitter));
  Place(command, space, emitter);
  Aim(command, space, emitter);
  if (IsSet(command.lifetime_s)) emitter.set_lifetime_s(command.lifetime_s);
  return SetShape(command, space, emitter);
}

void SetInjection(const LwCommand& command, const Space& space, v1::InjectBoundary& injection) {
  Place(command, space, injection);
  injection.set_radius_m(command.radius * space.metres_per_unit());
  if (IsSet(command.density)) injection.set_density(command.density);
  if (IsSet(command.lifetime_s)) injection.set_lifetime_s(command.lifetime_s);
}

void SetWeather(const LwCommand& command, const Space& space, v1::SetWeather& change) {
  v1::Weather& weather = *change.mutable_weather();
  if (IsSet(command.speed)) weather.set_speed_mps(command.speed * space.metres_per_unit());
  if (IsSet(command.from_deg)) weather.set_from_deg(command.from_deg);
  if (IsSet(command.gustiness)) weather.set_gustiness(command.gustiness);
  if (IsSet(command.sway)) weather.set_sway(command.sway);
  if (IsSet(command.ramp_s)) change.set_ramp_s(command.ramp_s);
}

absl::Status SetWaterEmitter(const LwCommand& command, const Space& space,
                             v1::WaterEmitter& emitter) {
  if (command.emitter < LW_WATER_EMITTER_SOURCE || command.emitter > LW_WATER_EMITTER_SPLASH) {
    return Invalid("emitter is %d; give one of the LW_WATER_EMITTER_ values", command.emitter);
  }
  emitter.set_name(NameOf(command));
  emitter.set_kind(static_cast<v1::WaterEmitterKind>(v1::WATER_EMITTER_KIND_SOURCE +
                                                     command.emitter - LW_WATER_EMITTER_SOURCE));
  emitter.set_body(TextOf(command.body));
  SetVector(PositionOf(command, space, false), emitter.mutable_position_m());
  if (IsSet(command.velocity.x))
    SetVector(space.VectorToWorld(Widened(command.velocity)), emitter.mutable_velocity_mps());
  if (IsSet(command.direction.x))
    SetVector(space.AxesToWorld(Widened(command.direction)), emitter.mutable_direction());
  emitter.set_radius_m(command.radius * space.metres_per_unit());
  emitter.set_length_m(command.length * space.metres_per_unit());
  emitter.set_discharge_m3ps(command.discharge_m3ps);
  emitter.set_volume_m3(command.volume_m3);
  if (IsSet(command.depth)) emitter.set_depth_m(command.depth * space.metres_per_unit());
  if (IsSet(command.lifetime_s)) emitter.set_lifetime_s(command.lifetime_s);
  return absl::OkStatus();
}

absl::Status SetVolume(const LwCommand& command, const Space& space, v1::Volume& volume) {
  if (command.description != nullptr) {
    LW_RETURN_IF_ERROR(ParseDescription(command.description, volume));
  } else if (command.volume != LW_VOLUME_LIQUID && command.volume != LW_VOLUME_GAS) {
    return Invalid("volume is %d; give LW_VOLUME_LIQUID or LW_VOLUME_GAS, or a description",
                   command.volume);
  }
  volume.set_name(NameOf(command));
  SetVector(space.PointToWorld(command.position, command.above_ground),
            volume.mutable_position_m());
  volume.set_above_ground(command.above_ground);
  if (command.description != nullptr) return absl::OkStatus();
  SetVector(space.SizeToWorld(command.box_size), volume.mutable_size_m());
  if (IsSet(command.cell_size)) volume.set_cell_m(command.cell_size * space.metres_per_unit());
  volume.set_walls(static_cast<v1::Volume::Walls>(command.walls));
  if (command.volume == LW_VOLUME_GAS) {
    volume.mutable_gas();
  } else {
    volume.mutable_liquid();
  }
  return absl::OkStatus();
}

// The rotation and the spin.
template <class Message>
void Turn(const LwCommand& command, const Space& space, Message& message) {
  const auto& [w, x, y, z] = command.rotation;
  SetVector(TurnOf({w, space.AxisToWorld({x, y, z})}) / kRadiansADegree,
            message.mutable_turn_deg());
  SetVector(space.AxisToWorld(Widened(command.spin)), message.mutable_spin_radps());
}

void SetMotion(const LwCommand& command, const Space& space, v1::Motion& motion) {
  Place(command, space, motion);
  Turn(command, space, motion);
  if (IsSet(command.lifetime_s)) motion.set_lifetime_s(command.lifetime_s);
}

void SetSplash(const LwCommand& command, const Space& space, v1::Splash& splash) {
  SetVector(space.PointToWorld(command.position, command.above_ground),
            splash.mutable_position_m());
  splash.set_above_ground(command.above_ground);
  if (command.radius != 0) splash.set_radius_m(command.radius * space.metres_per_unit());
  if (IsSet(command.direction.x))
    SetVector(space.AxesToWorld(Widened(command.direction)), splash.mutable_direction());
  splash.set_litres(command.litres);
  splash.set_surface(NameOf(command));
}

void SetGrab(const LwCommand& command, const Space& space, v1::Grab& grab) {
  grab.set_deformable(NameOf(command));
  grab.set_vertex(command.vertex);
  if (IsSet(command.position.x))
    SetVector(space.PointToWorld(command.position, false), grab.mutable_target_m());
  if (IsSet(command.force_n)) grab.set_force_n(command.force_n);
  if (IsSet(command.lifetime_s)) grab.set_lifetime_s(command.lifetime_s);
}

absl::Status SetDeformable(const LwCommand& command, const Space& space, v1::Deformable& made) {
  if (command.description == nullptr)
    return Invalid("description is NULL; give the deformable's keys, as JSON");
  LW_RETURN_IF_ERROR(ParseDescription(command.description, made));
  Place(command, space, made);
  return absl::OkStatus();
}

absl::Status SetVolumeEmitter(const LwCommand& command, const Space& space,
                              v1::VolumeEmitter& emitter) {
  if (command.emitter < LW_VOLUME_EMITTER_LIQUID || command.emitter > LW_VOLUME_EMITTER_MATTER)
    return Invalid("emitter is %d; give one of the LW_VOLUME_EMITTER_ values", command.emitter);
  emitter.set_kind(static_cast<v1::VolumeEmitter::Kind>(
      v1::VolumeEmitter::KIND_LIQUID + command.emitter - LW_VOLUME_EMITTER_LIQUID));
  Place(command, space, emitter);
  Turn(command, space, emitter);
  if (IsSet(command.speed)) emitter.set_outward_mps(command.speed * space.metres_per_unit());
  emitter.set_smoke(command.smoke);
  emitter.set_temperature_k(command.temperature_k);
  emitter.set_fuel(command.fuel);
  emitter.set_once(command.once);
  if (IsSet(command.lifetime_s)) emitter.set_lifetime_s(command.lifetime_s);
  return SetShape(command, space, emitter);
}

absl::Status CheckPlace(const LwCommand& command) {
  if (command.cell < LW_NO_CELL)
    return Invalid("cell is %d; give an id, or LW_NO_CELL", command.cell);
  const bool needs_position =
      command.kind == LW_COMMAND_INJECT_BOUNDARY || command.kind == LW_COMMAND_SET_WATER_EMITTER ||
      command.kind == LW_COMMAND_CREATE_VOLUME || command.kind == LW_COMMAND_SET_VOLUME_EMITTER ||
      command.kind == LW_COMMAND_SPLASH || command.kind == LW_COMMAND_SET_SEA_LEVEL ||
      (command.kind == LW_COMMAND_CREATE_EMITTER && command.cell == LW_NO_CELL);
  if (Rides(command)) {
    constexpr int32_t kCannotRide[] = {
        LW_COMMAND_INJECT_BOUNDARY,   LW_COMMAND_CREATE_VOLUME, LW_COMMAND_SPLASH,
        LW_COMMAND_CREATE_DEFORMABLE, LW_COMMAND_GRAB,          LW_COMMAND_SET_SEA_LEVEL};
    if (std::ranges::count(kCannotRide, command.kind) > 0)
      return Invalid("body is set, and only emitters, pins and surfaces ride on one; give NULL");
  } else if (needs_position && !IsSet(command.position.x)) {
    return Invalid("the position of \"%s\" is unset; give it one, or in a graph a cell",
                   NameOf(command));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Command> ToCommand(const LwCommand& command, const Space& space) {
  if (command.kind >= LW_COMMAND_ADD_SOLID && command.kind <= LW_COMMAND_LEVEL_TERRAIN)
    return ToEdit(command, space);
  LW_RETURN_IF_ERROR(CheckPlace(command));
  v1::Command message;
  switch (command.kind) {
    case LW_COMMAND_SET_WEATHER:
      SetWeather(command, space, *message.mutable_set_weather());
      break;
    case LW_COMMAND_CREATE_EMITTER:
      LW_RETURN_IF_ERROR(SetEmitter(command, space, *message.mutable_create_emitter()));
      break;
    case LW_COMMAND_MOVE_EMITTER:
      Place(command, space, *message.mutable_move_emitter());
      Aim(command, space, *message.mutable_move_emitter());
      break;
    case LW_COMMAND_REMOVE_EMITTER:
      message.mutable_remove_emitter()->set_name(NameOf(command));
      break;
    case LW_COMMAND_INJECT_BOUNDARY:
      SetInjection(command, space, *message.mutable_inject_boundary());
      break;
    case LW_COMMAND_SET_WATER_EMITTER:
      LW_RETURN_IF_ERROR(SetWaterEmitter(command, space, *message.mutable_set_water_emitter()));
      break;
    case LW_COMMAND_REMOVE_WATER_EMITTER:
      message.mutable_remove_water_emitter()->set_name(NameOf(command));
      break;
    case LW_COMMAND_SET_GATE:
      message.mutable_set_gate()->set_name(NameOf(command));
      message.mutable_set_gate()->set_opening(command.opening);
      break;
    case LW_COMMAND_SET_RAIN:
      message.mutable_set_rain()->set_mm_per_h(command.rain_mm_per_h);
      break;
    case LW_COMMAND_SET_SEA_LEVEL:
      if (command.above_ground)
        return Invalid(
            "above_ground is set, and the sea's level takes no such height; give its own");
      message.mutable_set_sea_level()->set_level_m(space.PointToWorld(command.position, false).z);
      if (IsSet(command.ramp_s)) message.mutable_set_sea_level()->set_ramp_s(command.ramp_s);
      break;
    case LW_COMMAND_CREATE_VOLUME:
      LW_RETURN_IF_ERROR(SetVolume(command, space, *message.mutable_create_volume()));
      break;
    case LW_COMMAND_REMOVE_VOLUME:
      message.mutable_remove_volume()->set_name(NameOf(command));
      break;
    case LW_COMMAND_SET_VOLUME_EMITTER:
      LW_RETURN_IF_ERROR(SetVolumeEmitter(command, space, *message.mutable_set_volume_emitter()));
      break;
    case LW_COMMAND_REMOVE_VOLUME_EMITTER:
      message.mutable_remove_volume_emitter()->set_name(NameOf(command));
      break;
    case LW_COMMAND_SPLASH:
      SetSplash(command, space, *message.mutable_splash());
      break;
    case LW_COMMAND_MOVE_SURFACE:
      message.mutable_move_surface()->set_name(NameOf(command));
      SetMotion(command, space, *message.mutable_move_surface()->mutable_motion());
      break;
    case LW_COMMAND_CREATE_DEFORMABLE:
      LW_RETURN_IF_ERROR(SetDeformable(command, space, *message.mutable_create_deformable()));
      break;
    case LW_COMMAND_REMOVE_DEFORMABLE:
      message.mutable_remove_deformable()->set_name(NameOf(command));
      break;
    case LW_COMMAND_MOVE_PIN:
      message.mutable_move_pin()->set_deformable(NameOf(command));
      message.mutable_move_pin()->set_pin(command.pin != nullptr ? command.pin : "");
      SetMotion(command, space, *message.mutable_move_pin()->mutable_motion());
      break;
    case LW_COMMAND_GRAB:
      if (command.above_ground)
        return Invalid("above_ground is set, and a grab takes no such height; give its own");
      SetGrab(command, space, *message.mutable_grab());
      break;
    default:
      return Invalid("kind is %d; give one of the LW_COMMAND_ values", command.kind);
  }
  return message;
}

absl::StatusOr<v1::Interest> ToInterest(const LwInterest& interest, const Space& space) {
  if (interest.places == nullptr && interest.place_count > 0) {
    return Invalid("places is NULL; give %d of them, as place_count says", interest.place_count);
  }
  if (interest.cells == nullptr && interest.cell_count > 0) {
    return Invalid("cells is NULL; give %d of them, as cell_count says", interest.cell_count);
  }
  if (interest.cell_count > 0 && (interest.place_count > 0 || interest.detail)) {
    return Invalid("cells are for a graph, and places and detail for other worlds; give one kind");
  }
  v1::Interest message;
  for (const int32_t cell : std::span(interest.cells, interest.cell_count)) {
    if (cell < 0) return Invalid("cells has %d; give ids, which count from 0", cell);
    message.add_places()->set_cell(cell);
  }
  for (const LwPoint& point : std::span(interest.places, interest.place_count)) {
    v1::Place& place = *message.add_places();
    SetVector(space.PointToWorld(point, interest.above_ground), place.mutable_position_m());
    place.set_above_ground(interest.above_ground);
  }
  if (IsSet(interest.budget_kbps)) message.set_budget_kbps(interest.budget_kbps);
  return message;
}

}  // namespace leeward
