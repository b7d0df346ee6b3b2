// Blasts to and from the contract's v1::Blast, less its age.
#pragma once

#include "kernels/wind/blast_wave.h"

namespace leeward {

inline constexpr double kBlastStepM = 1.0 / 64, kBlastStepMps = 1.0 / 16;

template <class Message>
void WriteBlast(const BlastCause& blast, const Vec3d& origin_m, Message& to) {
  for (int axis = 0; axis < 3; ++axis) {
    to.add_position(std::llround((blast.position_m[axis] - origin_m[axis]) / kBlastStepM));
    to.add_wind(static_cast<int>(std::lround(blast.wind_mps[axis] / kBlastStepMps)));
    if (blast.axis_m != Vec3f{})
      to.add_axis(static_cast<int>(std::lround(blast.axis_m[axis] / kBlastStepM)));
  }
  to.set_cone(blast.cone);
  to.set_radius_m(blast.radius_m);
  to.set_speed_mps(blast.speed_mps);
  to.set_cell_m(blast.cell_m);
  to.set_signal_mps(blast.signal_mps);
}

// Its position and its wind must have three numbers each.
template <class Message>
BlastCause ReadBlast(const Message& from, const Vec3d& origin_m) {
  BlastCause blast{origin_m, from.radius_m(), from.speed_mps(), from.cell_m(), from.signal_mps()};
  for (int axis = 0; axis < 3; ++axis) {
    blast.position_m[axis] += static_cast<double>(from.position(axis)) * kBlastStepM;
    blast.wind_mps[axis] = static_cast<float>(from.wind(axis) * kBlastStepMps);
    if (from.axis_size() == 3)
      blast.axis_m[axis] = static_cast<float>(from.axis(axis) * kBlastStepM);
  }
  blast.cone = from.cone();
  return blast;
}

}  // namespace leeward
