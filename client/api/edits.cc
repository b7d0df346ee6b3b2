// The C API's commands that edit a terrain, as messages.
#include "client/api/requests.h"
#include "client/cache/frame_check.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// About x, then y, then z. Where the first and the last are one axis, the last takes it all.
Vec3d DegreesOf(const Quaterniond& turn) {
  const Vec3d x = Rotate(turn, Vec3d{1, 0, 0}), y = Rotate(turn, Vec3d{0, 1, 0}),
              z = Rotate(turn, Vec3d{0, 0, 1});
  const double level = std::hypot(x.x, x.y), pitch = std::atan2(-x.z, level);
  const Vec3d angles = level > 1e-6 ? Vec3d{std::atan2(y.z, z.z), pitch, std::atan2(x.y, x.x)}
                                    : Vec3d{0, pitch, std::atan2(-y.x, y.y)};
  return angles / kRadiansADegree;
}

template <class Message>
void PlaceSolid(const LwCommand& command, const Space& space, Message& message) {
  message.set_name(TextOf(command.name));
  if (IsSet(command.position.x)) {
    SetVector(space.PointToWorld(command.position, command.above_ground),
              message.mutable_position_m());
    message.set_above_ground(command.above_ground);
  }
  const auto& [w, x, y, z] = command.rotation;
  SetVector(DegreesOf(FromTurn(TurnOf({w, space.AxisToWorld({x, y, z})}))),
            message.mutable_rotation_deg());
}

absl::Status SetForm(const LwCommand& command, const Space& space, v1::Solid& solid) {
  const double radius_m = command.radius * space.metres_per_unit();
  if (command.shape == LW_SHAPE_BOX) {
    SetVector(space.SizeToWorld(command.box_size), solid.mutable_box()->mutable_size_m());
  } else if (command.shape == LW_SHAPE_SPHERE) {
    solid.mutable_sphere()->set_radius_m(radius_m);
  } else if (command.shape == LW_SHAPE_CAPSULE) {
    solid.mutable_capsule()->set_radius_m(radius_m);
    solid.mutable_capsule()->set_length_m(command.length * space.metres_per_unit());
  } else {
    return Invalid("shape is %d; give a solid LW_SHAPE_BOX, LW_SHAPE_SPHERE or LW_SHAPE_CAPSULE",
                   command.shape);
  }
  return absl::OkStatus();
}

absl::Status SetBrush(const LwCommand& command, const Space& space, v1::EditTerrain& edit) {
  const bool levels = command.kind == LW_COMMAND_LEVEL_TERRAIN;
  if (levels && command.above_ground)
    return Invalid("above_ground is set, and a level takes no such height; give its own");
  if (!levels && !IsSet(command.depth))
    return Invalid("depth is unset; say how far to dig, or with a minus how far to raise");
  const Vec3d at_m = space.PointToWorld(command.position, false);
  SetVector(at_m, edit.mutable_position_m());
  edit.set_radius_m(command.radius * space.metres_per_unit());
  if (IsSet(command.direction.x)) {
    const Vec3d along = Normalized(space.AxesToWorld(Widened(command.direction)));
    SetVector(at_m + along * (command.length * space.metres_per_unit()), edit.mutable_to_m());
  }
  if (levels) {
    edit.set_level_m(at_m.z);
  } else if (command.depth < 0) {
    edit.set_raise_m(-command.depth * space.metres_per_unit());
  } else {
    edit.set_lower_m(command.depth * space.metres_per_unit());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Command> ToEdit(const LwCommand& command, const Space& space) {
  if (*TextOf(command.body) != '\0')
    return Invalid("body is set, and no edit rides on one; give NULL");
  v1::Command message;
  if (command.kind == LW_COMMAND_REMOVE_SOLID) {
    message.mutable_remove_solid()->set_name(TextOf(command.name));
  } else if (command.kind == LW_COMMAND_MOVE_SOLID) {
    PlaceSolid(command, space, *message.mutable_move_solid());
  } else if (!IsSet(command.position.x)) {
    return Invalid("the position of an edit is unset; give it one");
  } else if (command.kind == LW_COMMAND_ADD_SOLID) {
    PlaceSolid(command, space, *message.mutable_add_solid());
    LW_RETURN_IF_ERROR(SetForm(command, space, *message.mutable_add_solid()));
  } else {
    LW_RETURN_IF_ERROR(SetBrush(command, space, *message.mutable_edit_terrain()));
  }
  return message;
}

}  // namespace leeward
