// A volume's description and its emitters, checked.
#pragma once

#include "kernels/gas/solver.h"
#include "kernels/liquid/solver.h"
#include "kernels/mpm/solver.h"
#include "kernels/sph/solver.h"
#include "leeward/v1/volume.pb.h"
#include "server/layers/common/places.h"
#include "server/scene/edit.h"
#include "server/scene/volume_emitter.h"

namespace leeward {

// Its position is from `from_m`.
absl::StatusOr<GivenEmitter> ReadVolumeEmitter(v1::VolumeEmitter given, const Terrain& terrain,
                                               const Vec3d& from_m = {});

// One that a command sets, checked and priced.
absl::StatusOr<Thing> ReadSceneEmitter(v1::VolumeEmitter given, const Terrain& terrain,
                                       const SceneEdit& scene);

struct VolumeSettings {
  VolumeKind kind = VolumeKind::kLiquid;
  v1::Volume::KindCase solver = v1::Volume::kLiquid;
  Vec3d foot_m;  // Its position.
  GridParams grid;
  LiquidParams liquid;
  GasParams gas;
  SphParams sph;
  MpmParams mpm;
  bool fed = false;
  int most_substeps = 8;
  double reach_m = 0;
  std::vector<GivenEmitter> emitters;  // Their times are from the volume's creation.
  v1::Volume placed;  // Its description, with no place that counts from the ground.

  Bounds bounds() const { return {grid.box.origin_m, grid.box.FarCorner()}; }
  // All the ground that its solver looks at.
  Bounds near_bounds() const { return bounds().Grown(4 * grid.box.cell_m); }
  // The kind of source that fills it.
  VolumeEmitterKind source() const;
  // That it counts as, against the world's limit.
  int64_t cells() const;
  int64_t most_particles() const;
  std::unique_ptr<Fluid> MakeFluid(Device& device,
                                   const std::shared_ptr<const Terrain>& terrain) const;
  // With a snapshot, and what is read for tiles.
  int64_t bytes() const;
  // The part of those that stays on the host beside a GPU: the fields as read, and the snapshot.
  int64_t host_bytes() const;
  // Of a snapshot, which a GPU keeps too.
  int64_t saved_bytes() const;
};

absl::StatusOr<VolumeSettings> ReadVolume(const v1::Volume& description, const Terrain& terrain);
// A source in a boxless volume has nothing to clip it, so one that could never fit is refused.
absl::Status CheckRoom(const VolumeEmitter& source, const VolumeSettings& settings);
bool IsBuried(const Bounds& bounds, const Terrain& terrain);
// Empty, unless something of it is likely a mistake.
std::string AdviceOn(const VolumeSettings& settings, const Terrain& terrain);

}  // namespace leeward
