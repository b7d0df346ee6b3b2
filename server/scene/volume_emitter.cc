#include "server/scene/volume_emitter.h"

#include <numbers>

#include "kernels/volume/fields.h"
#include "server/scene/checks.h"
#include "server/scene/shapes.h"
#include "server/stream/vectors.h"

namespace leeward {
namespace {

constexpr double kLargestEmitterM = 20'000;

absl::Status ReadContents(const v1::VolumeEmitter& given, VolumeEmitter& emitter) {
  using enum VolumeEmitterKind;
  const bool has_gas = given.smoke() != 0 || given.temperature_k() != 0 || given.fuel() != 0;
  if (has_gas && emitter.kind != kGasSource)
    return Invalid("smoke, temperature_k and fuel are for a gas; leave them out");
  if (emitter.kind == kGasSource && !has_gas && emitter.TopSpeed() == 0)
    return Invalid(
        "a gas emitter has nothing to emit; give smoke, temperature_k, fuel or velocity_mps");
  if (emitter.kind == kImpulse && emitter.TopSpeed() == 0)
    return Invalid("an impulse has no speed; give velocity_mps, spin_radps or outward_mps");
  if (emitter.kind == kDrain && emitter.TopSpeed() != 0)
    return Invalid("a drain takes no speed; leave it out");
  if (emitter.kind == kCollider && (given.once() || emitter.outward != 0))
    return Invalid("a collider takes neither once nor outward_mps; leave them out");
  LW_ASSIGN_OR_RETURN(emitter.smoke, InRange("smoke", given.smoke(), 0, 100));
  LW_ASSIGN_OR_RETURN(emitter.fuel, InRange("fuel", given.fuel(), 0, 100));
  if (given.temperature_k() == 0) return absl::OkStatus();
  LW_ASSIGN_OR_RETURN(const double kelvin,
                      InRange("temperature_k", given.temperature_k(), kAirK, 5000));
  emitter.heat_k = static_cast<float>(kelvin - kAirK);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<GivenEmitter> GivenEmitter::Read(const v1::VolumeEmitter& given) {
  if (given.kind() < v1::VolumeEmitter::KIND_LIQUID ||
      given.kind() > v1::VolumeEmitter::KIND_MATTER)
    return Invalid(
        "kind is unset or unknown; give liquid, gas, matter, drain, impulse or collider");
  VolumeEmitter emitter{static_cast<VolumeEmitterKind>(given.kind())};
  LW_ASSIGN_OR_RETURN(emitter.centre, Finite("position_m", given.position_m()));
  LW_ASSIGN_OR_RETURN(emitter.shape, ReadShape(given.shape(), kLargestEmitterM));
  LW_ASSIGN_OR_RETURN(const Vec3d turn_deg, Finite("turn_deg", given.turn_deg()));
  emitter.rotation =
      FromAxisAngle(Cast<float>(Normalized(turn_deg)),
                    static_cast<float>(std::fmod(Length(turn_deg), 720) * std::numbers::pi / 180));
  LW_ASSIGN_OR_RETURN(const Vec3d velocity_mps, Finite("velocity_mps", given.velocity_mps()));
  LW_ASSIGN_OR_RETURN(const Vec3d spin_radps, Finite("spin_radps", given.spin_radps()));
  LW_ASSIGN_OR_RETURN(emitter.outward, InRange("outward_mps", given.outward_mps(),
                                               -kFastestEmitterMps, kFastestEmitterMps));
  emitter.velocity = Cast<float>(velocity_mps);
  emitter.spin = Cast<float>(spin_radps);
  LW_RETURN_IF_ERROR(CheckRange("the top speed that velocity_mps, spin_radps and outward_mps give",
                                emitter.TopSpeed(), 0, kFastestEmitterMps));
  LW_RETURN_IF_ERROR(ReadContents(given, emitter));
  return GivenEmitter{given, emitter};
}

VolumeEmitter Later(VolumeEmitter emitter, double seconds) {
  if (emitter.kind != VolumeEmitterKind::kCollider) return emitter;
  emitter.centre += Cast<double>(emitter.velocity) * seconds;
  const double radians = std::fmod(Length(emitter.spin) * seconds, 4 * std::numbers::pi);
  emitter.rotation = FromAxisAngle(emitter.spin, static_cast<float>(radians)) * emitter.rotation;
  return emitter;
}

}  // namespace leeward
