// A deformable's description, checked and made into a body.
#pragma once

#include "kernels/deform/body.h"
#include "leeward/v1/deformable.pb.h"
#include "server/layers/common/places.h"

namespace leeward {

struct MadeBody {
  deform::Model model;
  deform::Params params;
  std::vector<std::string> pin_names{}, pin_bodies{};
  double reach_m = 0;
  std::vector<std::string> notices{};  // Of what was repaired or raised.
};

struct FormLimits {
  int64_t vertices = 0;
  int64_t mesh_bytes = 0;  // If 0, no file may be read.
};

absl::StatusOr<MadeBody> ReadDeformable(const v1::Deformable& given, const Terrain& terrain,
                                        const FormLimits& limits);

// Its shape and its material, at rest in its own axes. `down` is in those too.
absl::StatusOr<MadeBody> ReadForm(const v1::Deformable& given, const Vec3d& down,
                                  const FormLimits& limits);

}  // namespace leeward
