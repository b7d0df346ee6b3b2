// A volume's source, drain, impulse or collider, from its message.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/grid/emitter.h"
#include "leeward/v1/volume.pb.h"

namespace leeward {

inline constexpr float kFastestEmitterMps = 100;

struct GivenEmitter {
  // It takes the position as it is, so that must have been checked and made absolute.
  static absl::StatusOr<GivenEmitter> Read(const v1::VolumeEmitter& given);

  bool once() const { return given.once() || emitter.kind == VolumeEmitterKind::kImpulse; }

  v1::VolumeEmitter given;  // A checkpoint stores this.
  VolumeEmitter emitter;
};

// A collider travels and turns. The others stay.
VolumeEmitter Later(VolumeEmitter emitter, double seconds);

inline bool IsSource(const VolumeEmitter& emitter) {
  using enum VolumeEmitterKind;
  return emitter.kind == kLiquidSource || emitter.kind == kGasSource ||
         emitter.kind == kMatterSource;
}

}  // namespace leeward
