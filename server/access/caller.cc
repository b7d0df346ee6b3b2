#include "server/access/caller.h"

#include <algorithm>
#include <cmath>

#include "kernels/geometry/shape.h"
#include "kernels/status.h"

namespace leeward {
namespace {

// That of commands.proto.
constexpr double kDefaultLifetimeS = 60;

// What is not a number passes here, and is refused by its layer.
absl::Status CheckBound(const char* field, double value, double most, const char* flag) {
  if (!(std::fabs(value) > most)) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "%s is %g, and a player's may be at most %g; lower it, or raise the server's %s", field,
      value, most, flag));
}

double LongestExtent(const v1::Shape& shape) {
  return Shape::From(shape).value_or(Shape()).GreatestWidth();
}

absl::Status CheckVelocity(const v1::Vec3& velocity, const RoleLimits& limits) {
  return CheckBound("velocity_mps", std::hypot(velocity.x(), velocity.y(), velocity.z()),
                    limits.max_player_speed_mps, "--max-player-speed-mps");
}

template <class Command>
absl::Status CheckSpeeds(const Command& command, const RoleLimits& limits) {
  LW_RETURN_IF_ERROR(CheckBound("speed_mps", command.speed_mps(), limits.max_player_speed_mps,
                                "--max-player-speed-mps"));
  return CheckVelocity(command.velocity_mps(), limits);
}

template <class Emitter>
absl::Status BoundLifetime(Emitter& emitter, const RoleLimits& limits) {
  if (!emitter.has_lifetime_s())
    emitter.set_lifetime_s(std::min(kDefaultLifetimeS, limits.max_player_lifetime_s));
  return CheckBound("lifetime_s", emitter.lifetime_s(), limits.max_player_lifetime_s,
                    "--max-player-lifetime-s");
}

absl::Status BoundEmitter(v1::Emitter& emitter, const RoleLimits& limits) {
  LW_RETURN_IF_ERROR(CheckSpeeds(emitter, limits));
  LW_RETURN_IF_ERROR(CheckBound("the shape's extent", LongestExtent(emitter.shape()),
                                limits.max_player_size_m, "--max-player-size-m"));
  emitter.set_detail_priority(0);
  return BoundLifetime(emitter, limits);
}

absl::Status BoundEmitter(v1::WaterEmitter& emitter, const RoleLimits& limits) {
  LW_RETURN_IF_ERROR(CheckVelocity(emitter.velocity_mps(), limits));
  LW_RETURN_IF_ERROR(CheckBound("ten times depth_m", 10 * emitter.depth_m(),
                                limits.max_player_size_m, "--max-player-size-m"));
  LW_RETURN_IF_ERROR(CheckBound("the shape's extent", 2 * emitter.radius_m() + emitter.length_m(),
                                limits.max_player_size_m, "--max-player-size-m"));
  return BoundLifetime(emitter, limits);
}

absl::Status BoundEmitter(v1::VolumeEmitter& emitter, const RoleLimits& limits) {
  const double extent_m = LongestExtent(emitter.shape());
  const auto length = [](const v1::Vec3& v) { return std::hypot(v.x(), v.y(), v.z()); };
  LW_RETURN_IF_ERROR(
      CheckBound("the shape's extent", extent_m, limits.max_player_size_m, "--max-player-size-m"));
  LW_RETURN_IF_ERROR(CheckBound("the top speed",
                                length(emitter.velocity_mps()) +
                                    length(emitter.spin_radps()) * extent_m / 2 +
                                    std::fabs(emitter.outward_mps()),
                                limits.max_player_speed_mps, "--max-player-speed-mps"));
  return BoundLifetime(emitter, limits);
}

bool ChangesVolume(const v1::VolumeEmitter& emitter) {
  return emitter.kind() != v1::VolumeEmitter::KIND_IMPULSE &&
         emitter.kind() != v1::VolumeEmitter::KIND_COLLIDER;
}

bool ChangesVolume(const v1::WaterEmitter& emitter) {
  return emitter.kind() == v1::WATER_EMITTER_KIND_SOURCE ||
         emitter.kind() == v1::WATER_EMITTER_KIND_POUR;
}

}  // namespace

bool Caller::Covers(const std::string& world) const {
  return std::ranges::any_of(worlds, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? world.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : world == pattern;
  });
}

absl::Status Caller::MayAs(Role least, const char* action) const {
  if (role >= least) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "the token's role is %s, which may not %s; that takes %s", kRoleNames[static_cast<int>(role)],
      action, kRoleNames[static_cast<int>(least)]));
}

absl::Status Caller::MayUse(const std::string& world) const {
  if (Covers(world)) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrFormat(
      "the token's worlds do not include \"%.80s\"; get one for that world", world));
}

absl::StatusOr<std::string> Caller::OwnerFor(const std::string& asked) const {
  if (asked.empty() || asked == subject) return subject;
  LW_RETURN_IF_ERROR(MayAs(Role::kAuthority, "act as another owner than its subject"));
  return asked;
}

absl::Status Caller::MaySend(v1::CommandBatch& batch, const RoleLimits& limits) const {
  LW_RETURN_IF_ERROR(MayAs(Role::kPlay, "send commands"));
  if (role >= Role::kAuthority) return absl::OkStatus();
  for (v1::Command& command : *batch.mutable_commands()) {
    // A new kind of command is an authority's until it is named here.
    if (command.has_create_emitter()) {
      LW_RETURN_IF_ERROR(BoundEmitter(*command.mutable_create_emitter(), limits));
    } else if (command.has_move_emitter()) {
      LW_RETURN_IF_ERROR(CheckSpeeds(command.move_emitter(), limits));
    } else if (command.has_set_water_emitter()) {
      if (ChangesVolume(command.set_water_emitter()))
        return MayAs(Role::kAuthority, "add or remove water");
      LW_RETURN_IF_ERROR(BoundEmitter(*command.mutable_set_water_emitter(), limits));
    } else if (command.has_set_volume_emitter()) {
      if (ChangesVolume(command.set_volume_emitter()))
        return MayAs(Role::kAuthority, "add or remove liquid or gas");
      LW_RETURN_IF_ERROR(BoundEmitter(*command.mutable_set_volume_emitter(), limits));
    } else if (command.has_set_body()) {
      // Its size and speed are checked with its parts, which an earlier command may have given.
      LW_RETURN_IF_ERROR(BoundLifetime(*command.mutable_set_body(), limits));
    } else if (command.has_grab()) {
      if (command.grab().has_force_n()) return MayAs(Role::kAuthority, "set a grab's force_n");
      LW_RETURN_IF_ERROR(CheckBound("lifetime_s", command.grab().lifetime_s(),
                                    limits.max_player_lifetime_s, "--max-player-lifetime-s"));
    } else if (command.has_splash()) {
      LW_RETURN_IF_ERROR(CheckBound("twice radius_m", 2 * command.splash().radius_m(),
                                    limits.max_player_size_m, "--max-player-size-m"));
    } else if (!command.has_remove_emitter() && !command.has_remove_volume_emitter() &&
               !command.has_remove_water_emitter() && !command.has_remove_body() &&
               command.action_case() != v1::Command::ACTION_NOT_SET) {
      return MayAs(Role::kAuthority, "change more than its own emitters");
    }
  }
  return absl::OkStatus();
}

absl::Status Caller::CheckTime(double unix_s) const {
  if (unix_s < expires_s) return absl::OkStatus();
  return absl::UnauthenticatedError("the token has expired; get a new one");
}

}  // namespace leeward
