// A volume's description and its emitters, checked.
#pragma once

#include "kernels/gas/solver.h"
#include "kernels/liquid/solver.h"
#include "leeward/v1/volume.pb.h"
#include "server/layers/places.h"

namespace leeward {

// An emitter that has been checked, and whose position is absolute.
struct PlacedBody {
  v1::VolumeEmitter given;
  Body body;
  double since_s = 0, lifetime_s = 0;

  bool once() const { return given.once() || body.kind == BodyKind::kImpulse; }
  // A collider has travelled and turned.
  Body At(double time_s) const;
};

// Its position is from `from_m`.
absl::StatusOr<PlacedBody> ReadBody(const v1::VolumeEmitter& given, const Terrain& terrain,
                                    const Vec3d& from_m, double default_lifetime_s);
uint64_t BodyId(const std::string& owner, const std::string& name);

struct VolumeSettings {
  VolumeKind kind = VolumeKind::kLiquid;
  GridParams grid;
  LiquidParams liquid;
  GasParams gas;
  bool fed = false;
  int most_substeps = 8;
  double reach_m = 0;
  std::vector<PlacedBody> emitters;  // Their times are from the volume's creation.

  Bounds bounds() const { return {grid.box.origin_m, grid.box.FarCorner()}; }
  // With a snapshot, and what is read for tiles.
  int64_t bytes() const;
};

absl::StatusOr<VolumeSettings> ReadVolume(const v1::Volume& given, const Terrain& terrain);
// Empty, unless something of it is likely a mistake.
std::string AdviceOn(const VolumeSettings& settings, const Terrain& terrain);

}  // namespace leeward
