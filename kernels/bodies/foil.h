// The lift and drag of a sail, a keel or a wing.
#pragma once

#include <vector>

#include "kernels/geometry/shape.h"

namespace leeward {

// Its chord is along its own x, with the leading edge toward +x, and its span along z.
struct Foil {
  struct Coefficients {
    float angle_rad = 0, lift = 0, drag = 0;
  };

  Vec3f centre_m;  // These two are in its body's axes.
  Quaternionf rotation = Quaternionf::Identity();
  float area_m2 = 1;
  float span_m = 0;  // With 0, no flow goes round its tips.
  float stall_rad = 0.2617994f;
  std::vector<Coefficients> curve;  // By rising angle. With none, it is a thin plate.

  // The angle of attack is from 0 to π.
  Coefficients At(float angle_rad) const;
  // The flow is relative to the foil, and both it and the force are in the body's axes.
  Vec3f ForceIn(const Vec3f& flow_mps, float density_kgm3) const;
  // Its span, or else a likely one.
  float height_m() const { return span_m > 0 ? span_m : std::sqrt(area_m2); }
  // The air that feels its force: as thick as its chord, since that is turned across the wind.
  Shape shape() const {
    return Shape::Box({area_m2 / height_m(), area_m2 / height_m(), height_m()});
  }

 private:
  Coefficients OnCurve(float angle_rad) const;
};

}  // namespace leeward
