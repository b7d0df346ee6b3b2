#include "kernels/wind/emitter.h"

#include <type_traits>

namespace leeward {

static_assert(std::is_trivially_copyable_v<Emitter>);

void Emitter::Aim(const Vec3f& unit_direction) {
  direction = unit_direction;
  rotation = Quaternionf::Identity();
  offset_m = {};
  const float level = std::hypot(direction.x, direction.y);
  const Quaternionf yaw =
      FromAxisAngle({0, 0, 1}, level > 1e-4f ? std::atan2(direction.y, direction.x) : 0);
  if (shape.half_size.x > 0) {
    if (kind == EmitterKind::kCollider)
      rotation = yaw * FromAxisAngle({0, 1, 0}, -std::atan2(direction.z, level));
  } else if (shape.half_size.z > 0) {
    rotation = yaw * FromAxisAngle({0, 1, 0}, std::atan2(level, direction.z));
    offset_m = direction * shape.half_size.z;
  }
}

}  // namespace leeward
