// What a body is made of, as a client holds it.
#pragma once

#include <memory>

#include <absl/status/status.h>

#include "kernels/bodies/loads.h"
#include "leeward/v1/body.pb.h"

namespace leeward {

inline void SetQuaternion(const Quaterniond& from, v1::Quaternion* to) {
  to->set_w(from.w);
  to->set_x(from.v.x);
  to->set_y(from.v.y);
  to->set_z(from.v.z);
}

inline void SetIgnores(LayerSet layers, v1::Body& body) {
  body.clear_ignores();
  for (size_t layer = 0; layer < std::size(kFeelingLayers); ++layer) {
    if ((layers >> layer & 1) != 0) body.add_ignores(std::string(kFeelingLayers[layer]));
  }
}

// That its parts and its mass make a model. The server has narrower limits of its own. Errors name
// fields as the C API does.
absl::Status CheckParts(const v1::Body& body);

struct BodyForm {
  // The message has been checked. The earlier form may be null, and saves time if its solids are
  // the same.
  static std::shared_ptr<const BodyForm> Make(v1::Body message, const BodyForm* earlier);

  v1::Body message;  // Only its parts, its mass and what it ignores.
  BodyModel model;
  std::shared_ptr<const std::vector<Probe>> probes;
  bool lacks_boxes = false;  // Of one of its meshes.
};

// What only the server knows.
struct StreamedLoads {
  Wrench liquid, matter, deformables;
  std::optional<Wrench> door;  // As in a LoadRequest.
  bool partial = false;        // It is known to lack some.

  Wrench sum() const { return liquid + matter + deformables; }
};

}  // namespace leeward
