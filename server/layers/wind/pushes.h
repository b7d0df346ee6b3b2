// From commands to the emitters and boundary patches that they describe.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/wind/emitter.h"
#include "server/layers/wind/settings.h"
#include "server/scene/edit.h"

namespace leeward {

// What reading a command needs to know of the world's cells.
struct CellSurvey {
  HeightField floor;  // From where places above the ground count.
  std::function<double(const Vec3d&)> cell_m;
};

// Checks and prices one command, and puts what it makes into the scene. A speed past the world's
// limit is clamped, and the notice says so.
class PushReader {
 public:
  PushReader(const WindSettings& settings, const CellSurvey& around, SceneEdit& scene,
             std::string& notice)
      : settings_(settings), around_(around), scene_(scene), notice_(notice) {}

  absl::Status Create(v1::Emitter command);
  absl::Status Inject(const v1::InjectBoundary& command);
  absl::Status Move(v1::MoveEmitter command);

 private:
  absl::Status Keep(const std::string& name, Emitter emitter, const std::optional<Vec3d>& own_m,
                    Thing thing);
  absl::Status ReadWhere(const v1::Emitter& command, Emitter& emitter) const;
  absl::Status ReadCell(uint32_t id, Emitter& emitter) const;
  absl::StatusOr<Vec3d> ReadPlace(const v1::Vec3& position, bool above_ground, float reach_m) const;
  absl::StatusOr<float> ReadSpeed(double speed_mps, EmitterKind kind);
  absl::StatusOr<Vec3f> ReadVelocity(const v1::Vec3& velocity);
  double Clamped(const char* field, double speed_mps);

  const WindSettings& settings_;
  const CellSurvey& around_;
  SceneEdit& scene_;
  std::string& notice_;
};

// The world file's emitters, which no client owns.
absl::Status AddDescribed(const v1::Wind& wind, const WindSettings& settings,
                          const CellSurvey& around, SceneEdit& scene,
                          const std::function<void(const std::string&)>& warn);

// A body's part, as the wind feels it.
inline Emitter EmitterOf(const VolumeEmitter& part) {
  return {.kind = EmitterKind::kCollider,
          .shape = part.shape,
          .position_m = part.centre,
          .velocity_mps = part.velocity,
          .spin_radps = part.spin,
          .rotation = part.rotation};
}

// An emitter costs by the cells that it covers.
double CellsOf(const Emitter& emitter, const WindSite& site);

}  // namespace leeward
