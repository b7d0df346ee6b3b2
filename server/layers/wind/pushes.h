// From commands to the emitters and boundary patches that they describe.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/wind/emitter.h"
#include "server/layers/wind/settings.h"

namespace leeward {

struct Push {
  std::variant<Emitter, BoundaryPatch> what;
  double lifetime_s = 0;
  double since_s = 0;  // When it was created or last moved.
};

// What reading a command needs to know of the world's cells.
struct CellSurvey {
  HeightField floor;  // From where places above the ground count.
  std::function<double(const Vec3d&)> cell_m;
};

// Checks one command's content. A speed past the world's limit is clamped, and notice() says so.
class PushReader {
 public:
  PushReader(const WindSettings& settings, const CellSurvey& around, double now_s)
      : settings_(settings), around_(around), now_s_(now_s) {}

  absl::StatusOr<Push> Create(const v1::Emitter& command, double default_lifetime_s);
  absl::StatusOr<Push> Create(const v1::InjectBoundary& command, double default_lifetime_s);
  absl::StatusOr<Push> Move(const v1::MoveEmitter& command, const Push& push);

  const std::string& notice() const { return notice_; }

 private:
  absl::Status ReadBody(const v1::Emitter& command, Emitter& emitter) const;
  absl::Status ReadCell(uint32_t id, Emitter& emitter) const;
  absl::Status ReadShape(const v1::Shape& shape, Emitter& emitter) const;
  absl::StatusOr<Vec3d> ReadPlace(const v1::Vec3& position, bool above_ground, float reach_m) const;
  absl::StatusOr<float> ReadSpeed(double speed_mps, EmitterKind kind);
  absl::StatusOr<Vec3f> ReadVelocity(const v1::Vec3& velocity);
  double Clamped(const char* field, double speed_mps);

  const WindSettings& settings_;
  const CellSurvey& around_;
  double now_s_;
  std::string notice_;
};

// The world file's emitters, which no client owns.
absl::StatusOr<std::vector<Push>> ReadStanding(const v1::Wind& wind, const WindSettings& settings,
                                               const CellSurvey& around,
                                               const std::function<void(const std::string&)>& warn);

// The emitter, where its velocity has taken it by that time.
Emitter EmitterAt(const Push& push, double time_s);

}  // namespace leeward
